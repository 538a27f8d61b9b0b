//! `/api/v1/tokens`.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::App;
use super::extract::Body;
use crate::access::{Caller, Invitation};
use crate::refusal::Refusal;

pub(super) async fn mint(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    Body(invitation): Body<Invitation>,
) -> Result<Json<Value>, Refusal> {
    let minted = gateway.access.mint(&caller, &invitation).await?;
    Ok(Json(json!({
        "token": minted.secret.reveal(),
        "user": invitation.user,
        "role": minted.role.to_string(),
        "expiresAt": minted.expires_at,
    })))
}
