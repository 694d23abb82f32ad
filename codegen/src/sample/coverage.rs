//! Tracks the goals that earlier samples cover, and those that the current candidate adds.

use super::goals::{Feature, GoalId, Goals};

pub(super) struct Coverage {
    pub goals: Goals,
    /// For each goal, whether a sample or the current candidate covers it.
    is_covered: Vec<bool>,
    /// The goals that only the current candidate covers, in order of discovery.
    added: Vec<GoalId>,
}

impl Coverage {
    pub fn new(goals: Goals) -> Self {
        Coverage { is_covered: vec![false; goals.list.len()], goals, added: Vec::new() }
    }

    pub fn is_covered(&self, id: GoalId) -> bool {
        self.is_covered[id]
    }

    /// Returns the goal for `feature`, if there is one and it is not covered.
    pub fn find_uncovered(&self, feature: Feature) -> Option<GoalId> {
        self.goals.by_feature.get(&feature).copied().filter(|&id| !self.is_covered[id])
    }

    /// Records that the current candidate has `feature`.
    pub fn add(&mut self, feature: Feature) {
        if let Some(id) = self.find_uncovered(feature) {
            self.is_covered[id] = true;
            self.added.push(id);
        }
    }

    pub fn added_count(&self) -> usize {
        self.added.len()
    }

    /// Forgets all but the first `added_count` goals that the current candidate has added.
    pub fn roll_back(&mut self, added_count: usize) {
        for id in self.added.drain(added_count..) {
            self.is_covered[id] = false;
        }
    }

    /// Accepts the current candidate as a sample.
    pub fn commit(&mut self) {
        self.added.clear();
    }
}
