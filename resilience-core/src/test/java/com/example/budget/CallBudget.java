package com.example.budget;

import dev.resilience.core.Kind;
import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Setting;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** A kind of guard that the core knows nothing of: it admits a number of calls, and charges only for those that succeed. */
public final class CallBudget extends NamedGuard<CallBudget.Settings> {
    public record Settings(
            @Setting(required = "100") int calls,
            @Setting("enforce") Mode mode,
            @Setting(fixed = true) String pointcut,
            @Setting(value = "false", fixed = true) boolean standalone)
            implements GuardSettings {}

    public static final class Registration extends GuardKind {
        public Registration() {
            super("budgets", Settings.class, CallBudget::new);
        }
    }

    private final LongAdder refused = counter("refused");
    private final AtomicInteger used = new AtomicInteger();

    private CallBudget(GuardKind.Definition definition) {
        super(definition);
    }

    @Override
    protected List<Policy.Placed> policies(Settings own, CallSite site) {
        Permit charge = call -> {
            if (call.outcome() == Outcome.SUCCESS) {
                used.incrementAndGet();
            }
            return Decision.DONE;
        };
        Policy policy = call -> used.get() < settings().calls() ? charge : refuse(refused, new Spent(name()));
        return List.of(new Policy.Placed(Kind.RATE_LIMIT, -1, policy));
    }

    @Override
    public Map<String, Object> state() {
        return Map.of("used", used.get());
    }

    /** The refusal, in this guard's own words. */
    public static final class Spent extends RefusedException {
        Spent(String guard) {
            super(guard, Reason.RATE_LIMITED, 0);
        }

        @Override
        public String getMessage() {
            return "The budget \"" + guard() + "\" is spent";
        }
    }
}
