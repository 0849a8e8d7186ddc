//! Today's build, the released one and the baseline take turns, so that each meets the same machine.

use std::{cell::Cell, time::Duration};

use tokio::time::sleep;

use crate::{harness::*, measure::wait_until_quiet};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contender {
    Today,
    Released,
    /// The least that the same work costs without Tapestry.
    Baseline,
}

impl Contender {
    /// The baseline runs no Tapestry.
    pub fn program(self) -> Option<Program> {
        match self {
            Self::Today => Some(Program::current()),
            Self::Released => Some(Program::released()),
            Self::Baseline => None,
        }
    }
}

/// The turns of so many rounds, times `REPEAT`. Each round begins with another contender, and the
/// very first turn is today's.
pub fn turns(rounds: usize) -> impl Iterator<Item = Contender> {
    let repeat: usize = variable("REPEAT").parse().expect("REPEAT is a number");
    (0..rounds * repeat).flat_map(|round| {
        let mut order = [Contender::Today, Contender::Released, Contender::Baseline];
        order.rotate_left(round % 3);
        order
    })
}

/// An installation of each build on the sandbox's host. Only one runs at a time, since each installs
/// its own CRDs.
pub struct Installations {
    pub today: Tapestry,
    pub released: Tapestry,
    running: Cell<Contender>,
}

impl Installations {
    pub async fn start() -> Self {
        let released = Tapestry::start_program(Program::released(), &[]).await;
        Bucket::put_keys(&released).await;
        released.stop().await;
        Self {
            today: Tapestry::start_and_wait_for_workers(&[]).await,
            released,
            running: Cell::new(Contender::Today),
        }
    }

    /// Leaves only the contender's installation running, and returns it once the machine is at rest.
    pub async fn give_turn(&self, contender: Contender) -> Option<&Tapestry> {
        let previous = self.running.replace(contender);
        if previous != contender {
            if let Some(tapestry) = self.of(previous) {
                tapestry.stop().await;
            }
            if let Some(tapestry) = self.of(contender) {
                tapestry.resume().await;
                // A request that is carried out shows that the workers run again.
                Bucket::put_keys(tapestry).await;
            }
        }
        wait_until_quiet().await;
        // A kubelet looks at its containers once a second, and the last turn has ended in step with that.
        sleep(Duration::from_millis(fastrand::u64(..1000))).await;
        self.of(contender)
    }

    fn of(&self, contender: Contender) -> Option<&Tapestry> {
        match contender {
            Contender::Today => Some(&self.today),
            Contender::Released => Some(&self.released),
            Contender::Baseline => None,
        }
    }
}
