//! Builds the demo as a static site: `cargo run -p throng_web`.

use clap::Parser;
use libdeflater::{CompressionLvl, Compressor};
use serde_json::{Value, json};
use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";
/// Bevy chooses between them when it is compiled. A browser downloads only one.
const RENDERERS: [&str; 2] = ["webgl2", "webgpu"];

/// Builds the demo as a static site.
#[derive(Parser)]
struct Options {
    /// Where it goes
    #[arg(default_value = "site")]
    folder: PathBuf,
}

fn compile(renderer: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--locked",
        "-p",
        "throng_demo",
        "--profile",
        "web",
        "--target",
        TARGET,
    ]);
    cargo.args([
        "--features",
        renderer,
        "--message-format",
        "json-render-diagnostics",
    ]);
    let output = cargo
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let built = messages
        .flatten()
        .find_map(|message| message["executable"].as_str().map(PathBuf::from));
    Ok(built.ok_or("the demo could not be compiled")?)
}

/// Writes a renderer's script and its packed module, and returns the size of that.
fn bundle(renderer: &str, folder: &Path) -> Result<usize> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(compile(renderer)?)
        .out_name(renderer)
        .web(true)?;
    bindgen
        .typescript(false)
        .remove_name_section(true)
        .generate(folder)?;
    // Packed here, since not every host does; and not as `.gz`, which some would unpack on the way.
    let [plain, packed] =
        ["_bg.wasm", ".bin"].map(|ending| folder.join(format!("{renderer}{ending}")));
    let (module, mut packer) = (fs::read(&plain)?, Compressor::new(CompressionLvl::best()));
    let mut bytes = vec![0; packer.gzip_compress_bound(module.len())];
    let length = packer.gzip_compress(&module, &mut bytes)?;
    fs::write(packed, &bytes[..length])?;
    fs::remove_file(plain)?;
    Ok(length)
}

fn build(folder: &Path) -> Result<()> {
    // Without rustup, cargo says what is missing.
    let _ = Command::new("rustup")
        .args(["target", "add", TARGET])
        .status();
    let mut sizes = json!({});
    for renderer in RENDERERS {
        let bytes = bundle(renderer, folder)?;
        println!("{renderer}: {:.1} MB to download", bytes as f64 / 1e6);
        sizes[renderer] = bytes.into();
    }
    fs::write(folder.join("sizes.json"), sizes.to_string())?;
    fs::write(
        folder.join("index.html"),
        include_str!("../page/index.html"),
    )?;
    fs::write(folder.join("loader.js"), include_str!("../page/loader.js"))?;
    Ok(())
}

fn main() -> ExitCode {
    let Options { folder } = Options::parse();
    let outcome =
        build(&folder).inspect_err(|cause| eprintln!("throng_web: {}: {cause}", folder.display()));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
