package dev.resilience.core.spi;

/**
 * Wraps all policies of the calls that it is attached to, and of the calls nested in them. It can make a call wait and
 * start again, as the calls of a message listener do when a guard refuses them.
 *
 * @see Call#attach
 */
public interface Supervisor {
    /** Called once for each call, before its first policy. */
    Supervision supervise(Call call);

    /** The outermost permit of one call. Its release comes after any fallback. */
    interface Supervision extends Permit {
        /** A policy has let the call through as a probe. */
        void onProbe();

        /**
         * The policy has refused the call, which now holds that refusal. The returned decision replaces the policy's:
         * {@link #DONE} keeps the refusal.
         */
        Decision onRefusal(Policy policy);

        /** The call is about to wait. The driver uses the returned wait instead. */
        Wait onWait(Wait wait);
    }
}
