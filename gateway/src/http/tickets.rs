//! `/api/v1/tickets`.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::App;
use super::extract::Body;
use crate::access::{Action, Caller};
use crate::refusal::{Code, Refusal};
use crate::tickets::Scope;

#[derive(Deserialize)]
#[serde(
    tag = "scope",
    rename_all = "lowercase",
    expecting = "an object with `scope`"
)]
pub(super) enum Wish {
    Wads,
    Arena,
}

pub(super) async fn issue(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    Body(wish): Body<Wish>,
) -> Result<Json<Value>, Refusal> {
    gateway.access.check(&caller, Action::Ticket)?;
    let scope = match wish {
        Wish::Wads => Scope::Wads,
        Wish::Arena => {
            let detail = "This version has no arenas; ask for the scope `wads`.";
            return Err(Code::Unsupported.because(detail));
        }
    };
    let (ticket, expires_at) = gateway.access.issue_ticket(&caller, scope).await?;
    Ok(Json(
        json!({ "ticket": ticket.reveal(), "expiresAt": expires_at }),
    ))
}
