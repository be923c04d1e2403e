package dev.resilience.core.spi.settings;

/** Whether a guard acts. */
public enum Mode {
    /** The guard acts on its decisions. */
    ENFORCE,
    /** Counts what would be refused, and refuses nothing. */
    SHADOW,
    /** The guard is skipped. */
    OFF
}
