package dev.resilience.internal.messaging;

import java.util.concurrent.CancellationException;

/** A listener's wait for a guard was ended, and its message will be delivered again. */
final class WaitCancelledException extends CancellationException {
    WaitCancelledException(String why) {
        super("The message will be delivered again, because " + why);
    }
}
