#!/usr/bin/env -S node --no-warnings
// Runs a program that was built for wasm32-wasip1, with all your files in reach: wasi.mjs FILE.wasm [ARGUMENT]...
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
// WASI has no working directory: a relative path counts from the root.
const wasi = new WASI({ version: "preview1", args, preopens: { "/": "/" } });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
