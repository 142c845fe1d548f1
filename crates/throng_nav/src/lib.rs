//! Editable grids and optimal route search.
