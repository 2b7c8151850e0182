// Validates a .glb with Khronos's validator, and prints where three.js puts its vertices.
// Arguments: a .glb, .vrm or .fbx; a JSON list of [clip, seconds]; and perhaps a file of clips.
// A clip may be null for rest, a VRM's expression, or a list of clips to add to its first.
import { readFileSync } from "node:fs";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import validator from "gltf-validator";
import { AnimationMixer, AnimationUtils, DefaultLoadingManager, LoopOnce, Texture, Vector3 } from "three";
import { FBXLoader } from "three/examples/jsm/loaders/FBXLoader.js";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const [file, moments, clipFile] = process.argv.slice(2);
globalThis.window = globalThis.self = globalThis;
DefaultLoadingManager.addHandler(/./, { setPath() {}, load: () => new Texture() });

async function load(path) {
  const bytes = new Uint8Array(readFileSync(path));
  if (path.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(bytes.buffer, "");
    return { scene, animations: scene.animations, issues: { numErrors: 0 } };
  }
  const loader = new GLTFLoader();
  loader.register(() => ({ name: "EXT_texture_webp", loadTexture: async () => new Texture() }));
  loader.register((parser) => new VRMLoaderPlugin(parser));
  const { issues } = await validator.validateBytes(bytes, { maxIssues: 0 });
  return { ...(await loader.parseAsync(bytes.buffer, "")), issues };
}

const character = await load(file);
const { animations, issues } = clipFile ? await load(clipFile) : character;
const { scene } = character;
const vrm = character.userData?.vrm;
const named = (name) => animations.find((clip) => clip.name === name);
let volume = 0;

const poses = JSON.parse(moments).map(([names, seconds]) => {
  const mixer = new AnimationMixer(scene);
  [names ?? []].flat().forEach((name, index) => {
    if (vrm) return vrm.expressionManager.setValue(name, 1), vrm.expressionManager.update();
    const clip = index ? AnimationUtils.makeClipAdditive(named(name).clone(), 0, named("rest")) : named(name);
    mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;
  });
  mixer.setTime(seconds);
  scene.updateMatrixWorld(true);
  const points = [];
  volume = 0;
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    const place = (at) => mesh.localToWorld(mesh.getVertexPosition(index ? index.getX(at) : at, new Vector3()));
    for (let at = 0; at < (index ?? attributes.position).count; at += 69) {
      const [a, b, c] = [at, at + 1, at + 2].map(place);
      points.push([a.x, -a.z, a.y]);
      volume += a.dot(b.cross(c)) * Math.sign(mesh.matrixWorld.determinant());
    }
  });
  mixer.stopAllAction();
  vrm?.expressionManager.resetValues();
  vrm?.expressionManager.update();
  return points;
});
const about = vrm && {
  expressions: Object.keys(vrm.expressionManager.expressionMap),
  springs: vrm.springBoneManager?.joints.size ?? 0,
  bones: Object.keys(vrm.humanoid.humanBones).length,
};
console.log(JSON.stringify({ issues, poses, volume, vrm: about, clips: animations.map((clip) => clip.name) }));
