//! The data of the heat map.
