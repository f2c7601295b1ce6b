<script lang="ts">
  const { env }: { env: string } = $props();

  /** Outlines, and the parts that are filled in blue and in orange. */
  const PICTURES: Record<string, [line: string, blue: string, orange: string]> = {
    alfworld: [
      'M8 54h104M76 54V36h30v18M76 45h30M89 40.5h4M89 49.5h4M91 36V24M19 50v4M59 50v4',
      'M20 36v-7q0-5 5-5h28q5 0 5 5v7M14 50V38q0-4 4-4t4 4v3h34v-3q0-4 4-4t4 4v12z',
      'M81 24l4-14h12l4 14z',
    ],
    'twenty-questions': [
      'M33 21a6 6 0 1 1 9 5q-3 2-3 5M39 36v.1M80 37l5 5 10-11',
      'M22 8h34q6 0 6 6v22q0 6-6 6H36l-10 9v-9h-4q-6 0-6-6V14q0-6 6-6z',
      'M76 24h23q6 0 6 6v12q0 6-6 6v8l-9-8H76q-6 0-6-6V30q0-6 6-6z',
    ],
    webshop: [
      'M12 10h9l9 34h34M34 52a3 3 0 1 0 .1 0M59 52a3 3 0 1 0 .1 0M99 35l10 11',
      'M23 18h47l-6 19H28z',
      'M90 14a12 12 0 1 0 .1 0z',
    ],
    scienceworld: [
      'M32 8h20M36 8v16l-7 13M48 8v16l7 13M82 46h12M84 52h8M88 40V28M68 12l-3-3M108 12l3-3',
      'M29 37h26l6 11q3 6-4 6H27q-7 0-4-6z',
      'M82 40q0-5-4-9a13 13 0 1 1 20 0q-4 4-4 9z',
    ],
    'tau-bench': [
      'M22 26a13 14 0 0 1 26 0v4q0 6-9 6M70 20q18 10 36 0M70 32q18 10 36 0M54 32h10l-3-3M64 32l-3 3',
      'M35 16a9 10 0 1 0 .1 0zM16 55q1-14 19-14t19 14z',
      'M70 13q18-10 36 0v36q-18 10-36 0z',
    ],
    'own-task': [
      'M60 7v11h11M35 28h28M35 37h28M35 46h28M48 24v26M90 40V24l-6 6M90 24l6 6',
      'M27 7h33l11 11v37H27z',
      'M90 17a15 15 0 1 0 .1 0z',
    ],
    overcooked: [
      'M8 54h104M40 37h5M75 37h5M53 25q-3-4 0-7t0-7M66 25q-3-4 0-7t0-7M16 32V24q-6-9 3-10 4-6 8 0 9 1 3 10v8M90 32V24q-6-9 3-10 4-6 8 0 9 1 3 10v8',
      'M23 29a10 10 0 1 0 .1 0zM97 29a10 10 0 1 0 .1 0z',
      'M45 32h30v16q0 6-6 6H51q-6 0-6-6z',
    ],
    pistonball: [
      'M12 8v47h98M27 49v6M45 45v10M63 41v14M81 35v20M99 29v26M48 18H32l5-5M32 18l5 5',
      'M20 44h14v5H20zM38 40h14v5H38zM56 36h14v5H56zM74 30h14v5H74zM92 24h14v5H92z',
      'M65 15a10 10 0 1 0 .1 0z',
    ],
    passphrase: [
      'M17 23h10M17 31h10M17 39h10M45 23h10M45 31h10M45 39h10M84 28v-8a9 9 0 0 1 18 0v8M93 37v7',
      'M11 14h22v34H11zM39 14h22v34H39z',
      'M78 28h30v25H78z',
    ],
    bandit: ['M16 54h88M22 9h24M48 22h24M74 33h24', 'M25 14h18v40H25zM77 38h18v16H77z', 'M51 27h18v27H51z'],
    maths: [
      'M23 31h16M31 23v16M54 27h12M54 35h12M81 31l6 6 10-12',
      'M19 13h24q6 0 6 6v24q0 6-6 6H19q-6 0-6-6V19q0-6 6-6z',
      'M89 14a17 17 0 1 0 .1 0z',
    ],
    sorting: [
      'M52 31h14l-5-5M66 31l-5 5',
      'M12 12h24v9H12zM12 27h32v9H12zM12 42h14v9H12z',
      'M76 12h14v9H76zM76 27h24v9H76zM76 42h32v9H76z',
    ],
    openenv: [
      'M10 48h42M54 24h14l-4-4M68 34H54l4 4M81 19h.1M81 41h.1M90 19h12M90 41h12',
      'M14 18h34v25H14z',
      'M74 10h35v18H74zM74 32h35v18H74z',
    ],
  };
  const [line, blue, orange] = $derived(PICTURES[env]);
</script>

<svg viewBox="0 0 120 62" aria-hidden="true">
  <path class="blue" d={blue} />
  <path class="orange" d={orange} />
  <path d={line} />
</svg>

<style>
  svg {
    width: 100%;
    height: 5rem;
    padding-block: 0.35rem;
    background: var(--sunken);
    fill: none;
    stroke: var(--text);
    stroke-width: 1.6;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  /* A laptop's window is short, and Train must stay on its first screen. */
  @media (min-width: 1101px) and (max-height: 840px) {
    svg {
      height: 2.6rem;
      padding-block: 0.1rem;
    }
  }
  .blue {
    fill: color-mix(in srgb, var(--gain) 42%, var(--card));
  }
  .orange {
    fill: color-mix(in srgb, var(--loss) 55%, var(--card));
  }
</style>
