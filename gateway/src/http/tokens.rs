//! `/api/v1/tokens`.

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;

use super::App;
use super::body::Body;
use crate::access::{Caller, Invitation, Role};
use crate::refusal::Refusal;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GuestToken {
    token: String,
    user: String,
    role: Role,
    expires_at: i64,
}

pub(super) async fn mint(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    Body(invitation): Body<Invitation>,
) -> Result<Json<GuestToken>, Refusal> {
    let minted = gateway.access.mint(&caller, &invitation).await?;
    Ok(Json(GuestToken {
        token: minted.secret.reveal().into(),
        user: invitation.user,
        role: minted.role,
        expires_at: minted.expires_at,
    }))
}
