const video = document.querySelector("video");
const field = document.querySelector("input");
const token = new URLSearchParams(location.search).get("token");
const headers = token ? { Authorization: `Bearer ${token}` } : {};
const show = (id, text) => (document.getElementById(id).textContent = text);
const once = (target, name) => new Promise((done) => target.addEventListener(name, done, { once: true }));
const pause = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));

async function post(path, body = "") {
  const answer = await fetch(path, { method: "POST", headers, body }).catch(() => null);
  show("fault", answer ? ((await answer.json()).error ?? "") : "The server is not answering.");
  return answer?.ok;
}

async function watch() {
  const source = new MediaSource();
  URL.revokeObjectURL(video.src);
  video.src = URL.createObjectURL(source);
  await once(source, "sourceopen");
  const buffer = source.addSourceBuffer('video/mp4; codecs="avc1.42C01F, mp4a.40.2"');
  const answer = await fetch("/stream.mp4", { headers });
  if (!answer.ok) return show("fault", (await answer.json()).error);
  const reader = answer.body.getReader();
  try {
    for (let chunk; (chunk = (await reader.read()).value); ) {
      buffer.appendBuffer(chunk);
      await once(buffer, "updateend");
      if (!buffer.buffered.length) continue;
      // A live picture must not fall behind, nor fill the memory.
      const end = buffer.buffered.end(buffer.buffered.length - 1);
      if (end - video.currentTime > 1.2) video.currentTime = end - 0.4;
      if (end - buffer.buffered.start(0) > 30) {
        buffer.remove(0, end - 10);
        await once(buffer, "updateend");
      }
    }
  } finally {
    reader.cancel();
  }
}

async function report() {
  const { playing, waiting } = await (await fetch("/status", { headers })).json();
  const idle = video.muted ? "Click anywhere to hear the sound." : "";
  show("status", playing ? playing.text + (waiting.length ? ` (${waiting.length} more waiting)` : "") : idle);
}

async function repeat(work, seconds) {
  for (;;) await work().catch(() => show("status", "Waiting for the server...")).then(() => pause(seconds));
}

// A browser plays sound only after the user has done something.
for (const name of ["click", "keydown"]) addEventListener(name, () => (video.muted = false));
document.querySelector("form").onsubmit = async (event) => {
  event.preventDefault();
  if (await post("/say", field.value)) field.value = "";
};
document.getElementById("stop").onclick = () => post("/interrupt");
for (const button of document.querySelectorAll("#emotions button")) {
  button.onclick = () => post("/script", `<emotion type="${button.textContent}" duration="0"/>`);
}
repeat(watch, 1);
repeat(report, 0.4);
