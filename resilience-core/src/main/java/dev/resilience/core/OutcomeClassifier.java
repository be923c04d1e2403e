package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * Classifies results and exceptions for all guards. Under Spring Boot, declare it as a bean:
 *
 * <pre>{@code
 * OutcomeClassifier envelopes = (result, error) ->
 *         result instanceof Result<?> reply && reply.code() >= 500 ? Verdict.FAILURE : Verdict.NO_OPINION;
 * }</pre>
 *
 * A method's {@code ignore}, {@code failOn}, {@code retryOn} and {@code failWhen} come before it, and the built-in rules
 * after it. Of several classifiers, the first with an opinion decides. It must be thread-safe, and must not block. If it
 * throws, that is logged and counts as no opinion.
 */
@FunctionalInterface
public interface OutcomeClassifier {
    /**
     * What an attempt's result or exception means. The caller gets it unchanged, unless a fallback or a stale value
     * replaces it.
     */
    enum Verdict {
        /** Breakers count a success. An exception gets no retry, fallback or stale value. */
        SUCCESS,
        /** Breakers count a failure, and retries, stale values and fallbacks apply. */
        FAILURE,
        /** The right answer to a bad request. Breakers do not count it, and it drops a stale value. */
        BUSINESS_ERROR,
        /** The next classifier decides, or else the built-in rules. */
        NO_OPINION
    }

    /**
     * Classifies one attempt. Exactly one of the arguments is not null. It is not asked about a null result, a stream's
     * elements, a refusal, a cancellation or an {@link Error}.
     *
     * @param result what the method returned, or the value of its future or {@code Mono}
     * @param error what it threw, without the wrappers that futures add
     */
    Verdict classify(@Nullable Object result, @Nullable Throwable error);
}
