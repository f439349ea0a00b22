//! Devices with validation on, for frameloom's tests.
