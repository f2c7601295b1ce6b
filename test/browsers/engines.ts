/** Starts each browser under its WebDriver, with a fresh profile. Selenium is given every path, so it downloads nothing. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Capabilities, WebDriver } from 'selenium-webdriver';
import firefox from 'selenium-webdriver/firefox.js';
import http from 'selenium-webdriver/http/index.js';
import { findFreePort } from 'selenium-webdriver/net/portprober.js';
import remote from 'selenium-webdriver/remote/index.js';
import { available, scratchFolder } from '../support/available.ts';

const FIREFOX_PREFERENCES = {
  'dom.webgpu.enabled': true,
  'gfx.webgpu.ignore-blocklist': true,
  // The driver turns off updates and telemetry. With no name to resolve, nothing else can call out either.
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
};

/** Nothing is read from the person's own home, or left there. */
function ownHome() {
  const home = scratchFolder();
  return { PATH: process.env.PATH, HOME: home, TMPDIR: home, XDG_RUNTIME_DIR: home };
}

export async function startFirefox() {
  const { binary, driver, libraries, vulkanDriver } = available.firefox;
  const options = new firefox.Options().setBinary(binary).addArguments('--headless');
  for (const [name, value] of Object.entries(FIREFOX_PREFERENCES)) options.setPreference(name, value);
  const service = new firefox.ServiceBuilder(driver).setEnvironment({
    ...ownHome(),
    LD_LIBRARY_PATH: libraries,
    VK_DRIVER_FILES: vulkanDriver,
  });
  const browser = firefox.Driver.createSession(options, service.build());
  await browser.getSession();
  return browser;
}

/** WebKitGTK has no headless mode. Xvfb picks a free display, and writes its number once it is ready. */
async function startScreen() {
  const screen = spawn(available.webkit.xvfb, ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1440x1000x24'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const ended = once(screen, 'exit').then(([code]) => Promise.reject(new Error(`Xvfb ended with code ${code}.`)));
  const [number] = await Promise.race([once(screen.stdout, 'data'), ended]);
  return { display: `:${parseInt(number)}`, close: () => screen.kill() };
}

export async function startWebKit() {
  const screen = await startScreen();
  const port = await findFreePort();
  const service = new remote.DriverService.Builder(available.webkit.driver)
    .setLoopback(true)
    .setPort(port)
    .addArguments(`--port=${port}`)
    .setEnvironment({ ...ownHome(), DISPLAY: screen.display, WEBKIT_DISABLE_COMPOSITING_MODE: '1', NO_AT_BRIDGE: '1' })
    .build();
  const executor = new http.Executor(service.start().then((url) => new http.HttpClient(url)));
  const browser = WebDriver.createSession(executor, new Capabilities(), () => service.kill().finally(screen.close));
  await browser.getSession();
  return browser;
}
