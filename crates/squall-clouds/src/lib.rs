//! squall's fake clouds, and the trait that adds another.
