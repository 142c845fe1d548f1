//! The looks of each agent.

use crate::{DemoError, FrameSystems, Options};
use bevy::{asset::io::embedded::EmbeddedAssetRegistry, prelude::*};
use bevy_throng::{diagnostics::Counters, prelude::*};
use bevy_throng_net::{Puppeteer, RemoteAgent};
use bevy_throng_render::{
    AgentScale, Character, CharacterId, CharacterStatus, Characters, CrowdStats, Fit, Tint,
};
use std::path::{Path, PathBuf};
use throng_scenes::Role;

/// On a map that is baked for agents so high, in the units of a footing, they are drawn at their own size.
const BAKED_HEIGHT: f32 = 320.0;
const BODIES: usize = Body::Ogre as usize + 1;
const CLOTHES: [u32; 10] = [
    0xe2574c, 0xf29e4c, 0xf5d657, 0x3fb8a9, 0x4a90e2, 0x8e6fd8, 0xe87fb0, 0xf2efe6, 0x39558f,
    0xa8433a,
];

/// In the order of [`throng_models::files`].
#[derive(Clone, Copy)]
enum Body {
    Villager,
    Hero,
    Goblin,
    Skeleton,
    Wolf,
    Ogre,
}

#[derive(Resource)]
pub(crate) struct Cast {
    bodies: [CharacterId; BODIES],
    /// A user's own model keeps its colours.
    is_dyed: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, load)
        .add_systems(Update, dress.before(PoseSystems))
        .add_systems(
            Update,
            (stop_on_bad_model, count_drawing).in_set(FrameSystems::Scenery),
        );
}

pub(crate) fn rgb(hex: u32) -> Color {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color::srgb_u8(red, green, blue)
}

fn load(
    mut commands: Commands,
    mut characters: ResMut<Characters>,
    (assets, embedded, options): (Res<AssetServer>, Res<EmbeddedAssetRegistry>, Res<Options>),
) -> Result {
    let bodies = match &options.model {
        Some(file) => {
            let load = |file| std::path::absolute(file).map(|file| assets.load(file));
            let mut character = Character::new(load(file)?);
            for file in &options.clips {
                character = character.with_clips_from(load(file)?);
            }
            [characters.add(character); BODIES]
        }
        None => throng_models::files().map(|(name, bytes)| {
            embedded.insert_asset(PathBuf::new(), Path::new(&name), bytes);
            let model = assets.load(format!("embedded://{name}"));
            characters.add(Character::new(model).with_fit(Fit::AsAuthored))
        }),
    };
    commands.insert_resource(Cast {
        bodies,
        is_dyed: options.model.is_none(),
    });
    Ok(())
}

fn looks(role: Option<Role>, id: AgentId) -> (Body, u32, f32) {
    let clothes = CLOTHES[id.0 as usize % CLOTHES.len()];
    match role {
        None | Some(Role::Villager) => (Body::Villager, clothes, 1.0),
        Some(Role::Colonist) => (Body::Villager, clothes, 1.15),
        Some(Role::Wolf) => (Body::Wolf, 0xc9c2c2, 1.6),
        Some(Role::Hero) => (Body::Hero, 0xffffff, 1.25),
        Some(Role::Player) => (Body::Hero, 0xb9c4d6, 1.05),
        Some(Role::Companion) => (Body::Villager, 0x4a90e2, 1.0),
        Some(Role::Summon) => (Body::Wolf, 0x7fd4ff, 1.5),
        Some(Role::Grazer) => (Body::Wolf, 0xffe9a8, 1.1),
        Some(Role::Hunter) => (Body::Skeleton, 0xffffff, 1.15),
        Some(Role::PackBeast) => (Body::Wolf, 0xffffff, 1.45),
        Some(Role::Looter) => (Body::Goblin, 0xffffff, 1.25),
        Some(Role::Boss) => (Body::Ogre, 0xffffff, 1.5),
        Some(Role::Minion) => (Body::Goblin, 0xff8f7a, 1.15),
        Some(Role::Archer) => (Body::Villager, 0x3d8bff, 1.25),
        Some(Role::Swordsman) => (Body::Hero, 0xffffff, 1.25),
        Some(Role::Ghoul) if id.0.is_multiple_of(3) => (Body::Skeleton, 0xffffff, 1.2),
        Some(Role::Ghoul) => (Body::Goblin, 0xff6a5a, 1.35),
        Some(Role::Brute) => (Body::Ogre, 0xffffff, 1.1),
        // These are drawn as scenery.
        Some(Role::Tower | Role::Gate | Role::Keep) => (Body::Villager, 0xffffff, 0.0),
    }
}

/// How large one is drawn who is not hidden.
pub(crate) fn scale_of(role: Role, id: AgentId) -> f32 {
    looks(Some(role), id).2
}

pub(crate) fn id_of((own, remote): (Option<&Agent>, Option<&RemoteAgent>)) -> Option<AgentId> {
    own.and_then(Agent::id).or(remote.map(|remote| remote.id))
}

fn dress(
    mut commands: Commands,
    cast: Res<Cast>,
    undressed: Query<(Entity, AnyOf<(&Agent, &RemoteAgent)>, Option<&Role>), Without<CharacterId>>,
    puppeteer: Option<Res<Puppeteer>>,
    (zones, positions): (Res<Zones>, Query<&Position>),
) {
    let avatar = puppeteer.and_then(|puppeteer| puppeteer.avatar());
    let outfits = undressed.iter().filter_map(|(entity, agent, role)| {
        let role = if avatar == Some(entity) {
            Some(Role::Hero)
        } else {
            role.copied()
        };
        let (body, dye, scale) = looks(role, id_of(agent)?);
        let heights = positions
            .get(entity)
            .ok()
            .and_then(|at| zones.grid(at.zone())?.heights());
        let scale = scale
            * heights.map_or(1.0, |all| {
                f32::from(all.space().agent_height) / BAKED_HEIGHT
            });
        let tint = Tint(if cast.is_dyed { rgb(dye) } else { Color::WHITE });
        Some((
            entity,
            (cast.bodies[body as usize], tint, AgentScale(scale)),
        ))
    });
    let outfits: Vec<_> = outfits.collect();
    if !outfits.is_empty() {
        commands.try_insert_batch(outfits);
        let roles = undressed
            .iter()
            .filter_map(|(entity, _, role)| Some((entity, Name::new(format!("{:?}", role?)))));
        commands.try_insert_batch(roles.collect::<Vec<_>>());
    }
}

fn stop_on_bad_model(characters: Res<Characters>, mut exit: MessageWriter<AppExit>) {
    for (_, status) in characters.iter() {
        if let CharacterStatus::Failed(error) = status {
            exit.write(DemoError::Model(error.to_string()).report());
        }
    }
}

fn count_drawing(stats: Res<CrowdStats>, mut counters: ResMut<Counters>) {
    counters.set("draw_calls", stats.draw_calls.into());
    counters.set("drawn_agents", stats.instances_drawn().into());
    counters.set("bytes_uploaded", stats.bytes_uploaded);
}
