// Validates a .glb with Khronos's validator, and prints where three.js puts its vertices.
// Arguments: the file, and a JSON list of [clip, seconds].
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const bytes = new Uint8Array(readFileSync(process.argv[2]));
const loader = new GLTFLoader();
loader.register(() => ({ name: "no pictures in node", loadTexture: () => Promise.resolve(null) }));
const { scene, animations } = await loader.parseAsync(bytes.buffer, "");

const poses = JSON.parse(process.argv[3]).map(([name, seconds]) => {
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(animations.find((clip) => clip.name === name));
  action.setLoop(LoopOnce).play().clampWhenFinished = true;
  mixer.setTime(seconds);
  scene.updateMatrixWorld(true);
  const points = [];
  scene.traverse((mesh) => {
    for (let at = 0; mesh.isMesh && at < mesh.geometry.attributes.position.count; at += 23) {
      const { x, y, z } = mesh.localToWorld(mesh.getVertexPosition(at, new Vector3()));
      points.push([x, -z, y]);
    }
  });
  mixer.stopAllAction();
  return points;
});
console.log(JSON.stringify({ issues: (await validator.validateBytes(bytes)).issues, poses }));
