//! Names, tokens, keys and bans.

use crate::lab::*;
use bevy_throng_net::*;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

fn key(byte: u8) -> TokenKey {
    TokenKey::new(&[byte; 32]).unwrap()
}

fn token(key: &TokenKey, name: &str) -> String {
    let expires = SystemTime::now() + Duration::from_hours(1);
    key.issue(name, expires).unwrap()
}

fn refused(cause: TokenError) -> Status {
    Status::Closed(Dismissal::Token(cause))
}

fn answer(lab: &mut Lab, token: &str) -> Status {
    let client = lab.connect(token);
    lab.clients[client].is_hung = true;
    lab.clients[client].status()
}

#[test]
fn a_name_that_differs_only_by_what_cannot_be_seen_is_refused() {
    for key in [None, Some(key(1))] {
        let mut lab = Lab::field(key.clone().map_or(Admission::Anyone, Admission::Tokens), 9);
        let token = |name: &str| key.as_ref().map_or(name.into(), |key| token(key, name));
        lab.connect(&token("Zoé L"));
        for name in [
            "Zoé L ",
            " Zoé L",
            "Zoé  L",
            "Zoé\u{a0}L",
            "Zoé\u{2800}L",
            "Zo\u{200b}é L",
            "\u{feff}Zoé L",
            "Zoé L\u{3164}",
            "Zoé L\u{e0041}",
            "Zoe\u{34f}\u{301} L",
            "Zoe\u{301} L",
        ] {
            assert_eq!(plain_name(name), "Zoé L");
            let expected = refused(TokenError::HiddenCharacters);
            assert_eq!(answer(&mut lab, &token(name)), expected, "{name:?}");
        }
        for name in ["Łucja", "李 小龍", "O'Brien 2.0-1"] {
            assert_eq!(answer(&mut lab, &token(name)), Status::Joined);
        }
        assert_eq!(lab.clients[0].status(), Status::Joined);
    }
}

#[test]
fn a_stored_player_keeps_its_odd_name_and_nobody_gets_one_like_it() {
    let mut lab = Lab::field(Admission::Anyone, 9);
    let stored = StoredNames::new(["Ada ", "Bob", "Bob\u{200b}"]);
    lab.world().insert_resource(stored);
    for name in ["Ada ", "Bob", "Bob\u{200b}"] {
        assert_eq!(answer(&mut lab, name), Status::Joined);
        let link = lab.clients.last().unwrap().link;
        assert_eq!(lab.world().get::<Session>(link).unwrap().name(), name);
    }
    assert_eq!(answer(&mut lab, "Ada"), refused(TokenError::NameTaken));
    assert_eq!(
        answer(&mut lab, " Ada"),
        refused(TokenError::HiddenCharacters)
    );
}

/// Signed by `openssl dgst -sha256 -hmac`.
#[test]
fn both_forms_of_a_token_are_read_as_another_program_signs_them() {
    let key = TokenKey::new(b"a key that has the thirty-two bytes").unwrap();
    for (token, issued) in [
        (
            "Ada.L.9000000000.3af467420a29726736f1def9ad394cf3a2b2201f64a613585fe1ce9a1f96714e",
            0,
        ),
        (
            "Ada.L.1700000000123-9000000000000.5ee950cb711ea2716096c824b81c3a2dd7814559e383164b69632161050f7400",
            1_700_000_000_123,
        ),
    ] {
        let claim = key.read(token).unwrap();
        assert_eq!(
            (claim.name, claim.issued, claim.expires),
            (
                "Ada.L",
                UNIX_EPOCH + Duration::from_millis(issued),
                UNIX_EPOCH + Duration::from_secs(9_000_000_000)
            )
        );
    }
    assert_eq!(TokenKey::new(&[b' '; 40]).err(), Some(TokenError::ShortKey));
}

#[test]
fn a_session_ends_when_its_token_expires() {
    let mut lab = Lab::field(Admission::Tokens(key(1)), 9);
    // On a busy machine, a short one may end before it is shown.
    let joined = (1..20).find_map(|round| {
        let expires = SystemTime::now() + Duration::from_millis(250 * round);
        let client = lab.connect(&key(1).issue("ada", expires).unwrap());
        (lab.clients[client].status() == Status::Joined).then_some((client, expires))
    });
    let (client, expires) = joined.unwrap();
    std::thread::sleep(
        expires
            .duration_since(SystemTime::now())
            .unwrap_or_default(),
    );
    lab.ticks(1);
    assert_eq!(lab.clients[client].status(), refused(TokenError::Expired));
}

#[test]
fn a_revoked_token_ends_and_cannot_throw_off_the_player_who_has_a_new_one() {
    let mut lab = Lab::field(Admission::Tokens(key(1)), 9);
    let stolen = token(&key(1), "ada");
    let [thief, bob] = [&stolen, &token(&key(1), "bob")].map(|token| lab.connect(token));
    (lab.world().resource_mut::<Bans>()).revoke("ada", SystemTime::now());
    lab.ticks(1);
    assert_eq!(lab.clients[thief].status(), refused(TokenError::Revoked));
    std::thread::sleep(Duration::from_millis(2));
    let ada = lab.connect(&token(&key(1), "ada"));
    assert_eq!(answer(&mut lab, &stolen), refused(TokenError::Revoked));
    assert!([ada, bob].map(|one| lab.clients[one].status()) == [Status::Joined, Status::Joined]);
}

#[test]
fn a_kicked_player_may_come_back_and_a_banned_one_is_told_why_not() {
    let mut lab = Lab::field(Admission::Anyone, 9);
    let [ada, bob] = ["ada", "bob"].map(|name| lab.connect(name));
    let (kick, link) = (Dismissal::Kicked("a warning".into()), lab.clients[ada].link);
    lab.world().write_message(Dismiss(link, kick.clone()));
    lab.world().resource_mut::<Bans>().ban("bob", "cheating");
    lab.ticks(1);
    let banned = Status::Closed(Dismissal::Banned("cheating".into()));
    assert_eq!(lab.clients[ada].status(), Status::Closed(kick));
    assert_eq!(lab.clients[bob].status(), banned);
    assert_eq!(answer(&mut lab, "ada"), Status::Joined);
    assert_eq!(answer(&mut lab, "bob"), banned);
    lab.world().resource_mut::<Bans>().unban("bob");
    assert_eq!(answer(&mut lab, "bob"), Status::Joined);
}

#[test]
fn both_keys_work_during_a_rotation_and_the_old_ones_sessions_end_with_it() {
    let (old, new) = (key(1), key(2));
    let both = new.clone().also_accepting(old.clone());
    let fingerprints = Vec::from_iter(both.fingerprints());
    assert!(
        new.fingerprints()
            .chain(old.fingerprints())
            .eq(fingerprints.clone())
    );
    assert_ne!(fingerprints[0], fingerprints[1]);

    let mut lab = Lab::field(Admission::Tokens(both.clone()), 9);
    let clients = [token(&old, "ada"), token(&both, "bob")].map(|token| lab.connect(&token));
    let statuses = |lab: &Lab| clients.map(|one| lab.clients[one].status());
    assert_eq!(statuses(&lab), [Status::Joined, Status::Joined]);
    lab.world().insert_resource(Admission::Tokens(new));
    lab.ticks(1);
    assert_eq!(
        statuses(&lab),
        [refused(TokenError::Signature), Status::Joined]
    );
}

#[test]
fn a_key_from_a_file_is_the_same_key_and_still_accepts_what_its_exact_bytes_signed() {
    let text = "a key that has the thirty-two bytes";
    let bare = TokenKey::new(text.as_bytes()).unwrap();
    for (start, end) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n"), (" ", " ")] {
        let key = TokenKey::new(format!("{start}{text}{end}").as_bytes()).unwrap();
        assert_eq!(key.fingerprints().next(), bare.fingerprints().next());
        let expires = UNIX_EPOCH + Duration::from_secs(9_000_000_000);
        assert_eq!(bare.check(&key.issue("Ada", expires).unwrap()), Ok("Ada"));
        assert_eq!(key.check(&bare.issue("Ada", expires).unwrap()), Ok("Ada"));
    }
    // Signed by another program, with the newline as part of its key.
    let token = "Ada.9000000000.db9f8833f4160a61771dec041c03867c2b2e001e0f658995cfb22928644e36be";
    let key = TokenKey::new(format!("{text}\n").as_bytes()).unwrap();
    assert_eq!(key.check(token), Ok("Ada"));

    let mut binary = [0xff; 32];
    binary[31] = b'\n';
    assert_eq!(TokenKey::new(&binary).unwrap().fingerprints().count(), 1);
}
