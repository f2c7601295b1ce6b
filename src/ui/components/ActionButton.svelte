<!-- aria-disabled, because a button that is disabled under the keyboard's focus loses it. -->
<script lang="ts">
  interface Props {
    label: string;
    enabled: boolean;
    primary?: boolean;
    act(): unknown;
  }
  const { label, enabled, primary = false, act }: Props = $props();
</script>

<button class={{ primary }} aria-disabled={!enabled} onclick={() => enabled && act()}>{label}</button>
