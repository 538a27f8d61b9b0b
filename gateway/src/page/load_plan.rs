//! Handles the `plan` request in a task of its own. Planning may have to hash a large WAD, and the
//! page's other games must not wait for that.

use std::sync::Arc;

use tagfrag_access::Action;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_protocol::{GameDataRequest, Id, Reply};

use super::{PageSession, error_reply};

/// Twice the number of players that a page may have.
const MAX_PENDING: usize = 32;

/// Counts the plans in progress: each of their tasks holds a clone.
#[derive(Clone, Default)]
pub(super) struct PendingPlans(Arc<()>);

impl PageSession {
    pub(super) fn plan_load(&self, id: Id, data_request: GameDataRequest) -> Result<(), ApiError> {
        self.check(Action::Load)?;
        self.check_maps(&data_request.pwads)?;
        if Arc::strong_count(&self.plans.0) > MAX_PENDING {
            return Err(ErrorCode::Full.because(format!(
                "{MAX_PENDING} `plan` requests are already in progress. Wait for one to finish."
            )));
        }
        let wads_error = self.check(Action::UseWads).err();
        let (wads, mailbox, pending) = (
            self.gateway.wads.clone(),
            self.mailbox(),
            self.plans.clone(),
        );
        tokio::spawn(async move {
            mailbox.push(
                match wads
                    .run(move |wads| wads.plan(&data_request, wads_error))
                    .await
                {
                    Ok(plan) => Reply::LoadPlan {
                        id,
                        plan: plan.into(),
                    },
                    Err(error) => error_reply(id, &error),
                },
            );
            drop(pending);
        });
        Ok(())
    }
}
