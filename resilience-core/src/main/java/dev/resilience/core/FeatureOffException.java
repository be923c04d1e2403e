package dev.resilience.core;

/** A feature is off: by its own switch, by the level, or by read-only mode. */
public final class FeatureOffException extends RefusedException {
    private final String why;

    /** Creates the refusal of the feature with this name. {@code why} ends the message. */
    public FeatureOffException(String guard, String why) {
        super(guard, Reason.FEATURE_OFF, 0);
        this.why = why;
    }

    @Override
    public String getMessage() {
        return "Feature \"" + guard() + "\" is off: " + why;
    }
}
