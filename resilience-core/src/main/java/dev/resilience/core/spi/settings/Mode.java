package dev.resilience.core.spi.settings;

/** Whether a guard acts. */
public enum Mode {
    ENFORCE,
    /** Counts what would be refused, and refuses nothing. */
    SHADOW,
    OFF
}
