#!/usr/bin/env -S node --no-warnings --no-turbo-fast-api-calls
// Runs a program that was built for wasm32-wasip1: wasi.mjs FILE.wasm [ARGUMENT]...
// It can reach the working directory, and the folder of each argument that is a full path.
// The second flag above avoids a crash in Node's WASI: github.com/nodejs/node/issues/53087.
import { existsSync, readFileSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const folders = [".", ...args.slice(1).filter(isAbsolute).map(dirname).filter(existsSync)];
const wasi = new WASI({ version: "preview1", args, preopens: Object.fromEntries(folders.map((folder) => [folder, folder])) });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
