/** Finds Firefox and WebKit. One that is missing is named at the end of the run, and under CI fails it. */
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** In a conda environment, with a software Vulkan driver, so that WebGPU is the same on every machine. */
function findFirefox(prefix = process.env.GYMLET_FIREFOX) {
  if (!prefix) return;
  const [binary, driver, manifests] = ['bin/FirefoxApp/firefox', 'bin/geckodriver', 'share/vulkan/icd.d'].map((path) =>
    join(prefix, path),
  );
  if (![binary, driver, manifests].every((path) => existsSync(path))) return;
  const lavapipe = readdirSync(manifests).find((name) => name.startsWith('lvp_icd'));
  return lavapipe && { binary, driver, libraries: join(prefix, 'lib'), vulkanDriver: join(manifests, lavapipe) };
}

function findWebKit() {
  const [driver, xvfb] = ['WebKitWebDriver', 'Xvfb'].map(onPath);
  return driver && xvfb && { driver, xvfb };
}

export default function setup({ provide }) {
  const [firefox, webkit] = [findFirefox(), findWebKit()];
  const report = [
    !firefox &&
      'Skipped Firefox: set GYMLET_FIREFOX to a conda environment with firefox, geckodriver, mesa-lavapipe and libvulkan-loader.',
    !webkit && 'Skipped WebKit: WebKitWebDriver or Xvfb is not on PATH. On Debian, install webkit2gtk-driver and xvfb.',
  ]
    .filter(Boolean)
    .join('\n');
  if (report && process.env.CI === 'true') throw new Error(`Nothing may be skipped under CI.\n${report}`);
  const scratch = mkdtempSync(join(tmpdir(), 'gymlet-test-'));
  provide('available', { firefox, webkit, scratch });
  return () => {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    if (report) console.warn(report);
  };
}
