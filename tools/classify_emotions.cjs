// Prints face-api's odds of each emotion for each PNG named, as a line of JSON.
const fs = require("fs");
const path = require("path");
const { PNG } = require("pngjs");
const faceapi = require("@vladmandic/face-api/dist/face-api.node-wasm.js");

async function main() {
  await faceapi.tf.setBackend("wasm");
  const models = path.join(path.dirname(require.resolve("@vladmandic/face-api/package.json")), "model");
  await faceapi.nets.ssdMobilenetv1.loadFromDisk(models);
  await faceapi.nets.faceLandmark68Net.loadFromDisk(models);
  await faceapi.nets.faceExpressionNet.loadFromDisk(models);
  const options = new faceapi.SsdMobilenetv1Options({ minConfidence: 0.1 });
  for (const file of process.argv.slice(2)) {
    const { data, width, height } = PNG.sync.read(fs.readFileSync(file));
    const picture = faceapi.tf.tensor3d(data.filter((_, index) => index % 4 < 3), [height, width, 3]);
    const face = await faceapi.detectSingleFace(picture, options).withFaceLandmarks().withFaceExpressions();
    console.log(JSON.stringify(face ? face.expressions : { "no face": 1 }));
    picture.dispose();
  }
}

main();
