//! TLS to a database of the test's own, on loopback.

use crate::{assert_whole, database::Database, meadows::*, start, stop};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
};
use throng_cluster::Storage;

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_is_verified_as_its_mode_says_and_by_default_in_full() {
    let folder = tempfile::Builder::new()
        .prefix("with space")
        .tempdir()
        .unwrap();
    let (own, key) = (authority("own"), KeyPair::generate().unwrap());
    let params = CertificateParams::new(["db.test".into(), "127.0.0.1".into()]).unwrap();
    let write = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    write("server.crt", params.signed_by(&key, &own).unwrap().pem());
    write("server.key", key.serialize_pem());
    let (right, wrong) = (
        write("right", own.pem()),
        write("wrong", authority("other").pem()),
    );
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let port = free.unwrap().port();
    let database = Database::start_in(folder, port);
    database.execute("ALTER ROLE throng PASSWORD 'hunter2?'");

    let url = format!(
        "postgresql://throng:hunter2?@127.0.0.1:{port}/postgres?sslrootcert={}&sslmode=verify-full&channel_binding=require",
        right.replace(' ', "%20")
    );
    let storage = Storage::postgres(&url).unwrap();
    stop(start(Meadows::new(1, false), &storage));
    assert_whole(&storage, AGENTS_PER_ZONE);

    // Each new connection reads the file, and passes over one that is half-written.
    fs::write(&right, "-----BEGIN").unwrap();
    assert_whole(&storage, AGENTS_PER_ZONE);
    fs::copy(&wrong, &right).unwrap();
    let said = storage.census().unwrap_err().to_string();
    assert!(
        said.contains("UnknownIssuer") && said.contains(&format!("127.0.0.1 port {port}")),
        "{said}"
    );
    fs::write(&right, own.pem()).unwrap();

    // The name is only checked: `hostaddr` says where to connect.
    let refusal = |options: &str| {
        let address = format!(
            "hostaddr=127.0.0.1 port={port} user=throng {options} password=hunter2? dbname=postgres"
        );
        let census = Storage::postgres(&address).and_then(|storage| storage.census());
        census.err().map(|error| error.to_string())
    };
    let [right, wrong] = [right, wrong].map(|path| format!("sslrootcert = '{path}'"));
    for options in [
        format!("host=db.test {right}"),
        format!("host=other.test {right} sslmode=verify-ca"),
        "host=other.test sslmode=require".into(),
        "host=other.test sslmode=prefer".into(),
    ] {
        assert_eq!(refusal(&options), None, "{options}");
    }
    for (options, causes) in [
        (
            "host=db.test".into(),
            &["UnknownIssuer", "no authority"][..],
        ),
        (format!("host=db.test {wrong}"), &["UnknownIssuer"]),
        (
            format!("host=db.test {wrong} sslmode=require"),
            &["UnknownIssuer"],
        ),
        (format!("host=other.test {right}"), &["not valid for name"]),
        ("host=db.test sslmode=disable".into(), &["no encryption"]),
        ("host=db.test sslmode=maybe".into(), &["`sslmode` must be"]),
        ("host=db.test sslrootcert=lost.pem".into(), &["lost.pem"]),
    ] {
        let said = refusal(&options).unwrap();
        let is_named = causes.iter().any(|cause| said.contains(cause));
        assert!(is_named && !said.contains("hunter2"), "{options}: {said}");
    }
}

#[test]
fn by_default_nothing_is_said_to_a_distant_database_that_speaks_no_tls() {
    let folder = tempfile::tempdir().unwrap();
    let roots = folder.path().join("roots");
    fs::write(&roots, authority("own").pem()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let mock = std::thread::spawn(move || {
        let (mut stream, mut heard) = (listener.accept().unwrap().0, Vec::new());
        stream.read_exact(&mut [0; 8]).unwrap();
        stream.write_all(b"N").unwrap();
        stream.read_to_end(&mut heard).unwrap();
        heard
    });
    let address = format!(
        "host=db.test hostaddr=127.0.0.1 port={port} user=ada password=hunter2 sslrootcert='{}'",
        roots.display()
    );
    let refusal = Storage::postgres(&address).unwrap().census().unwrap_err();
    assert!(refusal.to_string().contains("speaks no TLS"), "{refusal}");
    assert_eq!(mock.join().unwrap(), b"");
}
