#![no_main]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_tests::fuzz_saves::save(bytes);
});
