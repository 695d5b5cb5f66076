//! squall's one loopback port: proxy, TLS, socket faults and control API.
