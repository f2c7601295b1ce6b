"""Points WebGPU at the card that Ray gave a task. Ray sets only CUDA_VISIBLE_DEVICES, which Vulkan ignores."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

LAYER_FILE = "vulkan/implicit_layer.d/VkLayer_MESA_device_select*.json"


def _nvidia_cards() -> list[list[str]]:
    """Each one's index, UUID and PCI address."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,pci.bus_id", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True)
    return [line.split(", ") for line in listing.stdout.splitlines()] if listing.returncode == 0 else []


def _has_selection_layer() -> bool:
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    return any(any(Path(folder).glob(LAYER_FILE)) for folder in ["/etc", *shared.split(":")])


def card_variables() -> tuple[dict[str, str], str | None]:
    """The variables that hide a node's other cards, and a warning where they cannot."""
    cards, given = _nvidia_cards(), os.environ.get("CUDA_VISIBLE_DEVICES")
    addresses = [address for index, uuid, address in cards if given in (index, uuid)]
    if len(cards) < 2 or not addresses:
        return {}, None
    # Identical cards differ only in their PCI address, by which Mesa's layer selects among any driver's cards.
    domain, bus, device, function = (int(part, 16) for part in addresses[0].replace(".", ":").split(":"))
    variables = {"DRI_PRIME": f"pci-{domain:04x}_{bus:02x}_{device:02x}_{function}!", "MESA_VK_DEVICE_SELECT": ""}
    if _has_selection_layer():
        return variables, None
    return variables, (
        f"The runs on {socket.gethostname()} share one of its {len(cards)} GPUs, since it lacks Mesa's Vulkan layer "
        "for selecting a card. Install mesa-vulkan-drivers there."
    )
