//! Who is calling. Tapestry's own tokens are signed with HS256; an OIDC issuer's with RS256 or
//! ES256. There is no anonymous caller.

mod authenticator;
mod claims;
mod error;
mod oidc;
mod roles;
mod signer;
mod token_cache;

pub use authenticator::Authenticator;
pub use oidc::{Oidc, OidcSettings};
pub use roles::{Caller, Level, Role};
pub use signer::Signer;
