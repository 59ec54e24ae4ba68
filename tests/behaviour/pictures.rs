//! The custom requests that the VS Code extension draws.
