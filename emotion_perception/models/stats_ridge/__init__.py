"""Statistics of posture and movement, and ridge regression. Built for unseen people."""
