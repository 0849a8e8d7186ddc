mod changes;
mod healing;
mod lifecycle;
mod maintenance;
mod tls;
