//! What the name of a layer, a value, a class or a property says about walls.

/// What a name says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    /// It exists to stop walkers: `Collisions`, `blocked`, `not walkable`.
    Collisions,
    /// Things that stop walkers, or their picture: `Obstacles`, `solid`.
    Obstacles,
    /// `Walls 2`, `stone_wall`.
    Walls,
    /// It says where one may walk.
    Walkable,
    /// It stops something, though perhaps no walker: `enemy collisions`, `hitbox`.
    Unsure,
    /// It stops walkers in some games: `Trees`, `fence`, `wall tops`.
    Scenery,
    /// What one walks on, seen from above: `grass`.
    Ground,
    /// `Shadows`, `spawn`, `no collision`.
    Harmless,
    Unknown,
}

impl Sense {
    pub fn closes(self) -> bool {
        matches!(self, Self::Collisions | Self::Obstacles | Self::Walls)
    }

    pub fn of(name: &str) -> Self {
        let words = words(name);
        let has = |word| words.contains(&word);
        let mut telling = words.iter().filter(|&&word| word != Word::Side);
        let last = telling.next_back().copied();
        let stops = has(Word::Collision) || has(Word::Obstacle) || has(Word::Block);
        let is_qualified = has(Word::Actor) || has(Word::Spare);
        if has(Word::Not) {
            return match () {
                () if has(Word::Walkable) && !is_qualified => Self::Collisions,
                () if has(Word::Walkable) => Self::Unsure,
                () if stops || has(Word::Wall) => Self::Harmless,
                () => Self::Unknown,
            };
        }
        let is_mixed = has(Word::Ground) || has(Word::Looks) || has(Word::Walkable);
        match last {
            _ if stops && (is_qualified || has(Word::Walkable)) => Self::Unsure,
            _ if has(Word::Collision) => Self::Collisions,
            _ if has(Word::Body) => Self::Unsure,
            Some(Word::Obstacle | Word::Block) if !is_mixed => Self::Obstacles,
            Some(Word::Wall) if !is_mixed && !is_qualified => Self::Walls,
            Some(Word::Looks) => Self::Harmless,
            _ if has(Word::Obstacle) => Self::Unsure,
            _ if has(Word::Walkable) => Self::Walkable,
            _ if has(Word::Wall) || has(Word::Block) => Self::Scenery,
            Some(Word::Actor | Word::Player) => Self::Harmless,
            Some(Word::Ground) => Self::Ground,
            _ if has(Word::Scenery) => Self::Scenery,
            _ if has(Word::Actor) || has(Word::Player) || has(Word::Looks) => Self::Harmless,
            _ => Self::Unknown,
        }
    }

    /// Only for a name that says one thing and nothing more, such as `isSolid`, and not `solid_top`.
    pub fn of_bare(name: &str) -> Self {
        match words(name)[..] {
            [Word::Collision] | [Word::Not, Word::Walkable] => Self::Collisions,
            [Word::Obstacle] => Self::Obstacles,
            [Word::Wall] => Self::Walls,
            [Word::Walkable] | [Word::Not, Word::Collision | Word::Obstacle] => Self::Walkable,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    Not,
    Collision,
    Obstacle,
    /// A wall, or a thing to push.
    Block,
    Wall,
    Walkable,
    /// Of physics, which may also only sense.
    Body,
    Scenery,
    Ground,
    Looks,
    /// What moves or sets something off.
    Actor,
    Player,
    /// What may not be in the game, or not always.
    Spare,
    Side,
    Other,
}

/// The words of `outerWalls_2`, without numbers and such words as `layer`.
fn words(name: &str) -> Vec<Word> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut letters = name.chars().take(255).chain([' ']).peekable();
    let mut was_small = false;
    while let Some(letter) = letters.next() {
        let is_before_small = letters.peek().is_some_and(|next| next.is_lowercase());
        let begins = letter.is_uppercase() && (was_small || is_before_small);
        if begins || !letter.is_alphabetic() {
            push(
                word.strip_suffix("layer")
                    .filter(|_| word != "player")
                    .unwrap_or(&word),
                &mut words,
            );
            word.clear();
        }
        word.extend(letter.to_lowercase().filter(|_| letter.is_alphabetic()));
        was_small = letter.is_lowercase();
    }
    words
}

fn push(word: &str, words: &mut Vec<Word>) {
    let denied = ["non", "not", "no", "un", "im"].iter();
    let mut denied = denied.filter_map(|prefix| kind(word.strip_prefix(prefix)?));
    match denied.find(|rest| matches!(rest, Word::Collision | Word::Obstacle | Word::Walkable)) {
        Some(rest) => words.extend([Word::Not, rest]),
        None => words.extend(kind(word)),
    }
}

/// `None` for a word that says nothing.
#[rustfmt::skip]
fn kind(word: &str) -> Option<Word> {
    // With the usual misspellings, and the same word in other languages.
    const COLLISION: [&str; 9] =
        ["collis", "collid", "colisi", "colisa", "colisã", "colisõ", "coliss", "colid", "kollis"];
    let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s'));
    Some(match singular.unwrap_or(word) {
        _ if word.chars().nth(1).is_none() => return None,
        "layer" | "map" | "tile" | "tilemap" | "tileset" | "object" | "obj" | "grid" | "int"
        | "intgrid" | "data" | "area" | "mask" | "box" | "boxe" | "rect" | "rectangle" | "shape"
        | "static" | "main" | "world" | "level" | "cell" | "is" | "has" | "can" | "the" | "and"
        | "of" | "extra" | "more" | "invisible" | "movement" => return None,
        "no" | "non" | "not" | "without" | "ignore" => Word::Not,
        "blocked" | "blocking" | "blocker" => Word::Collision,
        "obstacle" | "obstaculo" | "obstáculo" | "obstruction" | "solid" | "barrier"
        | "boundary" | "boundarie" => Word::Obstacle,
        "block" => Word::Block,
        "wall" => Word::Wall,
        "walkable" | "passable" | "passible" | "traversable" | "navigable" | "walk"
        | "navmesh" => Word::Walkable,
        "hitbox" | "hitboxe" | "physic" => Word::Body,
        "water" | "river" | "lake" | "sea" | "ocean" | "pond" | "lava" | "pit" | "hole" | "chasm"
        | "cliff" | "mountain" | "hill" | "rock" | "boulder" | "tree" | "trunk" | "forest"
        | "bush" | "bushe" | "hedge" | "fence" | "building" | "house" | "structure" | "furniture"
        | "pillar" | "column" | "crate" | "barrel" | "table" | "border" | "bound" | "platform"
        | "prop" | "meta" => Word::Scenery,
        "ground" | "floor" | "grass" | "sand" | "dirt" | "path" | "road" | "street" | "bridge"
        | "carpet" | "rug" | "snow" | "soil" | "gravel" | "pavement" => Word::Ground,
        "decor" | "deco" | "decoration" | "decal" | "detail" | "shadow" | "background" | "bg"
        | "flower" | "roof" | "sky" | "cloud" | "visual" | "art" | "overlay" => Word::Looks,
        "enemy" | "enemie" | "npc" | "monster" | "mob" | "camera" | "door" | "gate" | "trigger"
        | "sensor" | "event" | "exit" | "entrance" | "portal" | "teleport" | "warp" | "spawn"
        | "spawner" | "start" | "goal" | "checkpoint" | "transition" | "damage" | "death"
        | "hazard" | "spike" | "trap" | "bullet" | "projectile" | "item" | "coin" | "pickup"
        | "interact" | "interaction" | "interactable" | "dialog" | "dialogue" | "light" | "sight"
        | "vision" | "sound" | "ladder" | "oneway" | "way" | "encounter" | "room" => Word::Actor,
        "player" | "hero" => Word::Player,
        "old" | "copy" | "backup" | "unused" | "test" | "debug" | "fake" | "secret" | "push"
        | "pushable" | "movable" | "moving" | "breakable" | "destructible" => Word::Spare,
        "left" | "right" | "north" | "south" | "east" | "west" | "front" | "back" | "side"
        | "inner" | "outer" | "inside" | "outside" | "interior" | "exterior" => Word::Side,
        _ if COLLISION.iter().any(|stem| word.contains(stem)) => Word::Collision,
        _ => Word::Other,
    })
}
