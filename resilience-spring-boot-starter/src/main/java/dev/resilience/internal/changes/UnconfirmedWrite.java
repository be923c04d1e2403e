package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A version that was sent to the store, whose reply was lost. The next journal that is read settles its outcome. */
public final class UnconfirmedWrite {
    private static final Log LOG = LogFactory.getLog(ChangeService.class);

    private final Journal sent;

    /** The cause of a {@link ChangeStore.Unavailable} whose change may have been stored. */
    private static final class OutcomeUnknown extends RuntimeException {
        private static final long serialVersionUID = 1;

        OutcomeUnknown(ChangeStore.Unavailable cause) {
            super(cause.getMessage(), cause);
        }
    }

    UnconfirmedWrite(Journal sent) {
        this.sent = sent;
    }

    /** Whether the change that ended with this exception may still have been stored. */
    public static boolean caused(ChangeStore.Unavailable failure) {
        return failure.getCause() instanceof OutcomeUnknown;
    }

    Version version() {
        return sent.latest();
    }

    /** Logs that the outcome is unknown, and returns the exception that tells the sender. */
    ChangeStore.Unavailable report(ChangeStore.Unavailable failure) {
        String unknown = "The outcome of " + this + " is unknown, because the store did not confirm it: "
                + failure.getMessage() + ".";
        log(unknown);
        return new ChangeStore.Unavailable(
                unknown + " When the store answers again, the log and the history show whether it was stored. To"
                        + " make it on this instance meanwhile, send \"local\":true.",
                new OutcomeUnknown(failure));
    }

    /** Logs the outcome, and returns whether the version was stored. */
    boolean settle(Journal found) {
        boolean stored = found.contains(version()) || hasActiveChangeIn(found);
        boolean forgotten = version().version() <= found.oldest();
        log("The outcome of " + this + " is settled: "
                + (stored
                        ? "it was stored."
                        : forgotten
                                ? "it is older than the history, and the latest version applies."
                                : "it was not stored, and does not apply."));
        return stored;
    }

    /** A change can stay active after its version has left the history. Its origin then identifies the version. */
    private boolean hasActiveChangeIn(Journal found) {
        return Set.of("change", "add", "remove").contains(version().action())
                && version().edits().stream()
                        .map(Version.Edit::key)
                        .anyMatch(key ->
                                sent.active().containsKey(key) && sent.get(key).equals(found.get(key)));
    }

    /** Nobody waits for the record of an expiry, and it is retried every second. */
    private void log(String line) {
        if (!version().action().equals("expiry")) {
            LOG.warn(line);
        }
    }

    @Override
    public String toString() {
        return "version " + version().version() + " (" + version().action() + " by "
                + version().by() + " of "
                + version().edits().stream().map(Version.Edit::key).toList() + ")";
    }
}
