// Uses the server's page in headless Chromium. Arguments: the browser, the address, a screenshot.
import { chromium } from "playwright-core";

const [executablePath, url, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
const page = await browser.newPage({ viewport: { width: 640, height: 760 } });
const hosts = new Set();
page.on("request", (request) => hosts.add(new URL(request.url().replace(/^blob:/, "")).host));
await page.goto(url);
await page.click("text=Joy");
await page.fill("input", "<img src=x> Hello there, how are you today?");
await page.keyboard.press("Enter");
await page.locator("#status", { hasText: "<img src=x>" }).waitFor();
for (let tries = 0; tries < 100; tries++) {
  if (await page.$eval("video", (video) => video.currentTime > 1.5)) break;
  await page.waitForTimeout(200);
}
await page.screenshot({ path: screenshot });
const video = await page.$eval("video", (own) => ({
  width: own.videoWidth,
  played: own.currentTime,
  hasSound: own.webkitAudioDecodedByteCount > 0 && !own.muted,
}));
console.log(JSON.stringify({ ...video, hosts: [...hosts], images: await page.locator("img").count() }));
await browser.close();
