//! Parses the values of flags. An error is the advice that clap prints after the flag's name and
//! the value, so nothing that holds a secret is parsed here.

use std::net::IpAddr;

use http::HeaderValue;
use jiff::SignedDuration;
use url::Url;

use crate::model::{
    pod::PodUser,
    text::{DURATION, Form, NAMESPACE, REPOSITORY},
    units,
    version::Version,
};

/// A URL's origin, as a browser sends it.
pub fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    const ADVICE: &str = "TAPESTRY_CORS_ORIGINS takes origins such as https://portal.example.com";

    let url = Url::parse(text.trim()).map_err(|_| ADVICE)?;
    let origin = url.origin();
    let has_host = origin.is_tuple();
    if !has_host {
        return Err(ADVICE);
    }
    origin.ascii_serialization().parse().map_err(|_| ADVICE)
}

pub fn reachable_address(text: &str) -> Result<IpAddr, &'static str> {
    let address = text.trim().parse::<IpAddr>().ok();
    let specific = address.filter(|address| !address.is_unspecified());
    specific.ok_or("must be one IP address of this machine or pod, such as 10.0.3.7")
}

pub fn namespace(text: &str) -> Result<String, String> {
    in_form(&NAMESPACE, text)
}

/// A namespace, or the beginning of one followed by `*`.
pub fn namespace_pattern(text: &str) -> Result<String, String> {
    let pattern = text.trim();
    let Some(prefix) = pattern.strip_suffix('*') else {
        return namespace(pattern);
    };
    // A pattern is good if some namespace can match it.
    namespace(&format!("{prefix}a"))?;
    Ok(pattern.into())
}

pub fn repository(text: &str) -> Result<String, String> {
    in_form(&REPOSITORY, text)
}

pub fn etcd_version(text: &str) -> Result<Version, String> {
    let version = text.parse::<Version>().map_err(|error| error.to_string())?;
    match version.refusal() {
        Some(refusal) => Err(refusal),
        None => Ok(version),
    }
}

pub fn pod_user(text: &str) -> Result<PodUser, &'static str> {
    match text.trim().to_lowercase().as_str() {
        "fixed" => Ok(PodUser::Fixed),
        "assigned" => Ok(PodUser::Assigned),
        _ => Err("TAPESTRY_POD_USER is fixed or assigned"),
    }
}

pub fn duration(text: &str) -> Result<SignedDuration, String> {
    let duration = units::duration(&in_form(&DURATION, text)?);
    if duration.as_secs() < 1 {
        return Err("it must be at least 1s".into());
    }
    Ok(duration)
}

fn in_form(form: &Form, text: &str) -> Result<String, String> {
    let value = text.trim();
    if !form.fits(value) {
        return Err(format!("a good value is {}", form.example));
    }
    Ok(value.into())
}
