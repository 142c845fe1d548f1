//! Settling requests for things in parallel.

use super::parallel::{FEW, Piles, share, threads};
use bevy_platform::{
    collections::{HashMap, hash_map::Entry},
    hash::FixedHasher,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hash},
};

const SHARDS: usize = 32;

/// A map of things that agents ask for, such as places or stacks, whose keys are
/// [settled](Self::settle) on every thread.
///
/// ```
/// # use bevy_throng::brain::ByKey;
/// let mut loaves = ByKey::default();
/// loaves.insert("bakery", 1_u32);
/// let mut buyers = [("bakery", false), ("bakery", false)];
/// loaves.settle(&mut buyers, |buyer| Some(buyer.0), |shop, buyer| {
///     let left = shop.or_insert(0);
///     buyer.1 = *left > 0;
///     *left -= u32::from(buyer.1);
/// });
/// assert_eq!(buyers.map(|buyer| buyer.1), [true, false]);
/// ```
#[derive(Clone)]
pub struct ByKey<K, V>([HashMap<K, V>; SHARDS]);

impl<K, V> Default for ByKey<K, V> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| HashMap::new()))
    }
}

/// A table itself uses the lowest and the highest bits.
#[inline]
fn shard(key: &impl Hash) -> usize {
    (FixedHasher.hash_one(key) >> 40) as usize % SHARDS
}

impl<K: Copy + Eq + Hash + Send, V: Send> ByKey<K, V> {
    /// Shows each request the entry of its key, if it has a key. Those of one key come in the order of the
    /// slice and on one thread, so the result is that of a plain loop. Write the answer in the request.
    pub fn settle<R: Send>(
        &mut self,
        requests: &mut [R],
        key_of: impl Fn(&R) -> Option<K> + Sync,
        settle: impl Fn(Entry<'_, K, V, FixedHasher>, &mut R) + Sync,
    ) {
        if requests.len() < FEW {
            for request in requests {
                key_of(request).inspect(|&key| settle(self.entry(key), request));
            }
            return;
        }
        let pile_of = |request| key_of(request).map_or(SHARDS, |key| shard(&key)) as u32;
        let piles = Vec::from_iter(requests.iter().map(pile_of));
        let mut piles = Piles::new(requests.iter_mut(), &piles, SHARDS);
        let jobs = self.0.iter_mut().zip(piles.iter_mut());
        let jobs = jobs.filter(|(_, requests)| !requests.is_empty()).collect();
        share(jobs, 0..threads(), |(shard, requests), _| {
            for request in requests.iter_mut().flatten() {
                key_of(request).inspect(|&key| settle(shard.entry(key), request));
            }
        });
    }

    /// The value of a key.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.0[shard(&key)].get(&key)
    }

    /// The same, to change.
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.0[shard(&key)].get_mut(&key)
    }

    /// The entry of a key.
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V, FixedHasher> {
        self.0[shard(&key)].entry(key)
    }

    /// Sets the value of a key.
    pub fn insert(&mut self, key: K, value: V) {
        self.entry(key).insert(value);
    }

    /// Takes a key out, and gives its value.
    pub fn remove(&mut self, key: K) -> Option<V> {
        self.0[shard(&key)].remove(&key)
    }

    /// Every key with its value, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.0.iter().flatten().map(|(&key, value)| (key, value))
    }

    /// How many keys there are.
    pub fn len(&self) -> usize {
        self.0.iter().map(|shard| shard.len()).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its memory, without what the values point to.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|shard| shard.allocation_size()).sum()
    }
}

/// As a map in order of key, so that the state hash can cover it.
impl<K: Ord + Serialize, V: Serialize> Serialize for ByKey<K, V> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        BTreeMap::from_iter(self.0.iter().flatten()).serialize(to)
    }
}

impl<'de, K: Ord + Hash + Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for ByKey<K, V> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut all = Self::default();
        for (key, value) in BTreeMap::<K, V>::deserialize(from)? {
            all.0[shard(&key)].insert(key, value);
        }
        Ok(all)
    }
}
