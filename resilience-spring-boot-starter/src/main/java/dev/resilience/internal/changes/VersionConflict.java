package dev.resilience.internal.changes;

import java.util.List;
import java.util.Map;

/** A write's {@code ifVersion} is not the latest version, so nothing was changed. */
public final class VersionConflict extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Map<String, Object> reply;

    VersionConflict(long expected, long latest, List<Map<String, Object>> newer) {
        super("The latest version is " + latest + ", not " + expected + ", so nothing was changed. Check what is new,"
                + " and send the write again with \"ifVersion\":" + latest + ".");
        reply = JournalFormat.map("error", getMessage(), "version", latest, "newer", newer);
    }

    /** The cause, the latest version, and the versions that the sender had not seen, newest first. */
    public Map<String, Object> reply() {
        return reply;
    }
}
