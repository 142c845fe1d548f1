//! Ways that weigh more than the map.
