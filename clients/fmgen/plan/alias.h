// How much of a modulated tone's power lies beyond some frequency. All are in cycles per sample.
#pragma once

constexpr double ALIAS_LIMIT = 1e-8; // of the unmodulated carrier's power: -80 dBc

// The share of an FM tone's power that lies `distance` or more above its carrier.
double fm_power_beyond(double distance, double deviation, double rate, bool sine);
// How far from the carrier bursts reach before they are below the limit, in the unit of `rate`.
double bursts_reach(double rate, double edge);
