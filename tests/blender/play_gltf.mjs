// Validates a game file with Khronos's validator, and reads it with three.js.
// Arguments: a .glb, .gltf, .vrm or .fbx; a JSON list of [clip, seconds]; a folder for the vertices
// and textures; and perhaps a file of clips.
// A clip may be null for rest, a VRM's expression, or a list of clips to add to its first.
import { resolveObjectURL } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import validator from "gltf-validator";
import {
  AnimationMixer, AnimationUtils, DefaultLoadingManager, FileLoader, LoopOnce, Texture, Vector3,
} from "three";
import { FBXLoader } from "three/examples/jsm/loaders/FBXLoader.js";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const [file, moments, folder, clipFile] = process.argv.slice(2);
const beside = (uri) => new Uint8Array(readFileSync(join(dirname(file), decodeURIComponent(uri))));
// No picture is decoded here. A texture's image is a function that gives its file's bytes.
const textureOf = (bytes) => new Texture(bytes);
globalThis.window = globalThis.self = globalThis;
FileLoader.prototype.load = (uri, done) => done(beside(uri).buffer);
DefaultLoadingManager.addHandler(/./, {
  setPath() {},
  load: (url) => textureOf(async () => resolveObjectURL(url)?.arrayBuffer()),
});

function textures(parser) {
  const loadTexture = async (index) => {
    const texture = parser.json.textures[index];
    const image = parser.json.images[texture.extensions?.EXT_texture_webp?.source ?? texture.source];
    return textureOf(() => image.uri ? beside(image.uri) : parser.getDependency("bufferView", image.bufferView));
  };
  return { name: "EXT_texture_webp", loadTexture };
}

async function load(path) {
  const bytes = new Uint8Array(readFileSync(path));
  if (path.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(bytes.buffer, "");
    return { scene, animations: scene.animations, issues: { numErrors: 0 } };
  }
  const loader = new GLTFLoader().register(textures).register((parser) => new VRMLoaderPlugin(parser));
  const checks = { maxIssues: 0, externalResourceFunction: async (uri) => beside(uri) };
  const { issues } = await validator.validateBytes(bytes, checks);
  return { ...(await loader.parseAsync(bytes.buffer, "")), issues };
}

const character = await load(file);
const { animations, issues } = clipFile ? await load(clipFile) : character;
const { scene } = character;
const vrm = character.userData?.vrm;
const named = (name) => animations.find((clip) => clip.name === name);
const meshes = [];
scene.traverse((mesh) => mesh.isMesh && meshes.push(mesh));
let volume = 0;

JSON.parse(moments).forEach(([names, seconds], number) => {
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
  for (const mesh of meshes) {
    const { index, attributes } = mesh.geometry;
    const places = new Map();
    const place = (corner) => {
      const at = index ? index.getX(corner) : corner;
      if (!places.has(at)) places.set(at, mesh.localToWorld(mesh.getVertexPosition(at, new Vector3())));
      return places.get(at);
    };
    for (let corner = 0; corner < (index ?? attributes.position).count; corner += 3) {
      const [a, b, c] = [corner, corner + 1, corner + 2].map(place);
      volume += a.dot(b.clone().cross(c)) * Math.sign(mesh.matrixWorld.determinant());
    }
    for (const { x, y, z } of places.values()) points.push(x, -z, y);
  }
  writeFileSync(join(folder, `pose${number}`), Float32Array.from(points));
  mixer.stopAllAction();
  vrm?.expressionManager.resetValues();
  vrm?.expressionManager.update();
});

const materials = {};
for (const material of new Set(meshes.flatMap((mesh) => mesh.material))) {
  const bytes = await material.map?.image();
  const picture = bytes ? join(folder, `picture${Object.keys(materials).length}`) : null;
  if (bytes) writeFileSync(picture, new Uint8Array(bytes));
  materials[material.name] = { picture, colour: material.color.toArray(), isToon: !!material.isMToonMaterial };
}
const about = vrm && {
  expressions: Object.keys(vrm.expressionManager.expressionMap),
  springs: vrm.springBoneManager?.joints.size ?? 0,
  colliders: vrm.springBoneManager?.colliders.length ?? 0,
  bones: Object.keys(vrm.humanoid.humanBones).length,
  terms: JSON.stringify({ ...vrm.meta, texture: undefined, thumbnailImage: undefined }),
};
const clips = Object.fromEntries(animations.map((clip) => [clip.name, clip.duration]));
console.log(JSON.stringify({ issues, volume, vrm: about, clips, materials }));
