package dev.resilience.core.internal.degradation;

import dev.resilience.core.FailedResultException;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.OutcomeClassifier.Verdict;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.CallSite.ResultWrappers;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.Values;
import java.lang.System.Logger.Level;
import java.lang.reflect.Array;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides, for one method or lambda, which results are kept as stale values, for whom, and what drops them. */
final class StalePolicy {
    private static final System.Logger LOG = System.getLogger(StalePolicy.class.getName());

    /** Inside retries and timeouts, either of which can replace an attempt's outcome. */
    private static final int ATTEMPT_ORDER = Policy.Placed.METER - 1;

    private static final List<Object> EMPTY_OPTIONALS =
            List.of(Optional.empty(), OptionalInt.empty(), OptionalLong.empty(), OptionalDouble.empty());

    private final String feature;
    private final StaleValues values;
    private final Host host;
    private final OutcomeClassifier classifier;
    private final long maxAge;
    private final List<Class<? extends Throwable>> failOn;
    private final Function<Call, @Nullable Object> callerKeyOf;
    private final Function<Call, @Nullable Object> valueKeyOf;
    private final ResultWrappers wrappers;
    private final ContainerCopier copier;
    private final AtomicBoolean warned = new AtomicBoolean();

    StalePolicy(
            String feature, StaleValues values, Engine engine, FeatureSettings own, Duration maxAge, CallSite site) {
        this.feature = feature;
        this.values = values;
        this.host = engine.host();
        this.classifier = engine.classifier();
        this.maxAge = maxAge.toNanos();
        this.failOn = own.failOn();
        // This is checked first: if the method can keep no value at all, that is the more useful error.
        this.valueKeyOf = site.staleKey(own.staleKey());
        this.callerKeyOf = callerKeyOf(own.staleScope(), host);
        this.wrappers = site.resultWrappers();
        this.copier = new ContainerCopier(wrappers);
    }

    /** A function that returns who a kept value belongs to, or null if that is unknown. */
    private static Function<Call, @Nullable Object> callerKeyOf(FeatureSettings.Scope scope, Host host) {
        if (scope == FeatureSettings.Scope.EVERYONE) {
            return call -> scope;
        }
        boolean byUser = scope == FeatureSettings.Scope.USER;
        if (byUser ? !host.knowsUsers() : !host.knowsTenants()) {
            String advice = host.adviceOnCallers();
            throw new IllegalArgumentException("stale values are kept per " + Values.format(scope)
                    + ", but this application has no way to know its " + Values.format(scope) + "s. "
                    + (advice.isEmpty() ? "" : advice + " ")
                    + "Only if the result is the same for every caller, or its key names the caller, set stale-scope"
                    + " (staleScope on the annotation) to \"everyone\": one caller's result then serves all others.");
        }
        return call -> {
            Request request = call.request();
            String tenant = request == null ? null : request.tenant();
            String user = byUser ? call.user() : null;
            return user == null ? (byUser ? null : tenant) : new @Nullable Object[] {tenant, user};
        };
    }

    /** Begins a call, before it can change its arguments. It returns null where no value may be kept. */
    @Nullable
    Lookup begin(Call call) {
        Object callerKey = callerKeyOf.apply(call);
        Object valueKey = callerKey == null ? null : valueKeyOf.apply(call);
        if (valueKey == null) {
            return null;
        }
        int valueKeyHash = Arrays.deepHashCode(new Object[] {valueKey});
        StaleValues.Access access = values.open(new StaleKey(callerKey, valueKey), valueKeyHash);
        Lookup lookup = new Lookup(call, access, lookupOf(call));
        call.attach(lookup);
        return lookup;
    }

    private static @Nullable Lookup lookupOf(Call call) {
        Lookup attached = call.attached(Lookup.class);
        return attached != null && call.equals(attached.owner) ? attached : null;
    }

    /** Drops the stale value as soon as one attempt shows that it is gone, however the call then ends. */
    Policy.Placed invalidationPolicy() {
        Permit invalidate = call -> {
            if (showsValueIsGone(call)) {
                for (Lookup each = lookupOf(call); each != null; each = each.otherFeature) {
                    if (concernsEveryCaller(call)) {
                        each.access.dropEveryCopy();
                    } else {
                        each.access.drop();
                    }
                }
            }
            return Decision.DONE;
        };
        return new Policy.Placed(ATTEMPT_ORDER, call -> invalidate);
    }

    /**
     * Whether the result invalidates every caller's copy. Denied access concerns only this caller. So does an empty
     * container, and any result of a method with no arguments.
     */
    private boolean concernsEveryCaller(Call call) {
        Object value = call.value();
        boolean emptyContainer = value instanceof Collection
                || value instanceof Map
                || (value != null && value.getClass().isArray());
        return call.arguments().length > 0
                && !emptyContainer
                && Causes.chain(call.cause()).stream().noneMatch(host::deniesAccess);
    }

    private boolean showsValueIsGone(Call call) {
        Throwable error = call.cause();
        if (error == null || error instanceof FailedResultException) {
            return (error == null && isEmpty(call.value())) || isRejection(call);
        }
        List<Throwable> chain = Causes.chain(error);
        if (isRejection(call) || chain.stream().anyMatch(host::deniesAccess)) {
            return true;
        }
        // An application often wraps "not found" in an exception of its own, which is then a failure.
        boolean showsDeletion = chain.stream().anyMatch(host::showsWithdrawal)
                || chain.stream().skip(1).anyMatch(CallState.of(call)::isBusinessError);
        return showsDeletion && !isDeclaredFailure(call, error);
    }

    /**
     * Whether {@code fail-on} or a classifier says that the error is a failure. The call's verdict alone cannot tell,
     * since it also comes from {@code retry-on}, which says nothing about the data.
     */
    private boolean isDeclaredFailure(Call call, Throwable error) {
        return Causes.includeAny(error, failOn)
                || (CallState.of(call).verdict() == Verdict.FAILURE
                        && classifier.classify(null, error) == Verdict.FAILURE);
    }

    private boolean isRejection(Call call) {
        Object value = call.value();
        return call.outcome() == Outcome.BUSINESS || (value != null && wrappers.isRejection(value));
    }

    private boolean isGood(Call call) {
        Object value = call.value();
        return call.outcome() == Outcome.SUCCESS && (value == null || !wrappers.isUnfitToKeep(value));
    }

    static boolean isEmpty(@Nullable Object value) {
        if (value == null || (Introspection.isJdk(value.getClass()) && EMPTY_OPTIONALS.contains(value))) {
            return true;
        }
        if (value.getClass().isArray()) {
            return Array.getLength(value) == 0;
        }
        return Introspection.of(value).isContainer()
                && (value instanceof Map<?, ?> map ? map.isEmpty() : ((Collection<?>) value).isEmpty());
    }

    /** One call's stale value. */
    final class Lookup {
        private final StaleValues.Access access;
        private final @Nullable Lookup otherFeature;

        /** Null once the call has ended. Nested calls inherit this attachment, and may outlive that call. */
        private volatile @Nullable Call owner;

        private Lookup(Call owner, StaleValues.Access access, @Nullable Lookup otherFeature) {
            this.owner = owner;
            this.access = access;
            this.otherFeature = otherFeature;
        }

        /**
         * Keeps a good result, and drops the value after a business error. To be called once, as the call ends.
         *
         * <p>Unlike a cache, this also keeps a result with a degraded part. A stale value never hides a recovery, and
         * optional parts are often off long before the outage that needs it.
         */
        void end(Call call) {
            try (access) {
                if (isRejection(call)) {
                    access.drop();
                } else if (isGood(call)) {
                    keep(call.value());
                }
            } finally {
                owner = null;
            }
        }

        private void keep(@Nullable Object value) {
            try {
                access.keep(copier.copy(value), maxAge);
            } catch (RuntimeException e) {
                // The caller still gets the result.
                access.drop();
                LOG.log(
                        warned.getAndSet(true) ? Level.DEBUG : Level.WARNING,
                        feature + ": a result could not be copied, so it is not kept as a stale value.",
                        e);
            }
        }

        /** Work that returns a copy of the stale value, or null if there is none. */
        @Nullable
        Work substitute() {
            StaleValues.Kept kept = access.get();
            return kept == null ? null : call -> copier.copy(kept.value());
        }
    }
}
