package dev.resilience.internal.http;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The active HTTP rules. Start-up, a run-time change and a refresh all check and install them here. */
public final class HttpRules {
    private final Engine engine;
    private final RuleUsages usages;
    private final WebEnvironment environment;
    private final CallerChecks checks;
    private final AddressChecks addressChecks;
    private final LoginCheck logins;
    private final OperatorLockoutCheck lockout;
    private final boolean tenantNeedsLogin;
    private final List<MeterRegistry> registries = new ArrayList<>();
    private final Observers observers = new Observers("Could not update a rule's meters");
    private volatile Map<String, HttpRule> byName = Map.of();
    private volatile RuleSet current = RuleSet.EMPTY;
    private volatile Runnable onInstall = () -> {};
    private boolean prioritized;

    HttpRules(
            GuardCompiler compiler,
            WebEnvironment environment,
            CallerChecks checks,
            AddressChecks addressChecks,
            LoginCheck logins,
            OperatorLockoutCheck lockout,
            boolean tenantNeedsLogin) {
        engine = compiler.engine();
        usages = compiler.ruleUsages();
        this.logins = logins;
        this.addressChecks = addressChecks;
        this.environment = environment;
        this.checks = checks;
        this.lockout = lockout;
        this.tenantNeedsLogin = tenantNeedsLogin;
    }

    public @Nullable HttpRule find(String name) {
        return byName.get(Names.squash(name));
    }

    public List<String> names() {
        return byName.values().stream().map(rule -> rule.name).toList();
    }

    RuleSet current() {
        return current;
    }

    void onInstall(Runnable task) {
        onInstall = task;
    }

    /** Throws {@link IllegalArgumentException} unless this application can tell the limit's callers apart safely. */
    public void checkCallers(GuardValues limit) {
        Per per = limit.per();
        if (per != null) {
            checks.checkPer(per);
        }
        String undertow = limit.countsAddresses() ? addressChecks.whyUndertowIsUnsafe() : null;
        if (undertow != null) {
            throw new IllegalArgumentException(limit.key() + " depends on addresses, but " + undertow);
        }
        String noUsers = limit.isPer(Per.Source.USER) ? logins.whyUsersAreUnknown() : null;
        if (noUsers != null) {
            throw new IllegalArgumentException(noUsers);
        }
    }

    /** Throws {@link IllegalArgumentException} unless a rule with these limits can work in this application. */
    public void checkRule(List<GuardValues> limits) {
        String mismatch = environment.whyRulesMissPaths();
        if (mismatch != null) {
            throw new IllegalArgumentException(mismatch);
        }
        limits.forEach(this::checkUse);
        limits.forEach(this::checkCallers);
    }

    /** Throws {@link IllegalArgumentException} unless requests can be charged to this limit. */
    void checkUse(GuardValues limit) {
        if (limit.isPer(Per.Source.EXPRESSION) || !limit.text("cost").isEmpty()) {
            throw new IllegalArgumentException(
                    limit.key() + " has an expression as its per or cost, and a request has no"
                            + " arguments. Use ip, user, tenant, route or header:<name>, and no cost.");
        }
        if (limit.needsTenant()) {
            checks.checkKnowsTenants();
        }
    }

    /** Throws {@link IllegalArgumentException} if the operator who gives a rule these settings could not undo that. */
    public void checkSender(String name, RuleSettings next, List<GuardValues> limits, @Nullable GuardValues timeout) {
        HttpRule rule = find(name);
        lockout.checkNotLockedOut(
                "http.rules." + name,
                new OperatorLockoutCheck.Rule(next, limits, timeout),
                rule == null ? null : inForce(rule));
    }

    private OperatorLockoutCheck.Rule inForce(HttpRule rule) {
        RuleSettings settings = rule.settings();
        return new OperatorLockoutCheck.Rule(
                settings,
                settings.limits().all().stream()
                        .map(limit -> GuardValues.of(guard(Kind.RATE_LIMIT, limit)))
                        .toList(),
                settings.timeout() == null ? null : GuardValues.of(guard(Kind.TIMEOUT, HttpRule.guardName(rule.name))));
    }

    /** Replaces all rules with these. They must have been checked, and their guards must exist. */
    public synchronized void install(List<HttpRule> rules) {
        Map<String, HttpRule> next = new LinkedHashMap<>();
        rules.forEach(rule -> next.put(Names.squash(rule.name), rule));
        for (HttpRule old : byName.values()) {
            if (!old.equals(next.get(Names.squash(old.name)))) {
                engine.remove(old);
                observers.run(old.admission::close);
            }
        }
        for (HttpRule rule : rules) {
            if (!rule.equals(find(rule.name))) {
                engine.addSection(rule);
                registries.forEach(registry -> observers.run(() -> rule.admission.bindTo(registry)));
            }
        }
        setPrioritized(rules.stream().anyMatch(rule -> rule.settings().priority() != null));
        current = bind(rules);
        byName = next;
        onInstall.run();
    }

    private void setPrioritized(boolean now) {
        if (now && !prioritized) {
            engine.overload().expectPriorities();
        } else if (prioritized && !now) {
            engine.overload().withdrawPriorities();
        }
        prioritized = now;
    }

    private RuleSet bind(List<HttpRule> rules) {
        Map<NamedGuard<?>, RuleSet.Limit> limits = new HashMap<>();
        Map<SettingsTree.Id, List<String>> rulesByGuard = new HashMap<>();
        List<RuleSet.Rule> bound = new ArrayList<>();
        for (HttpRule rule : rules) {
            RuleSettings settings = rule.settings();
            List<NamedGuard<?>> guards = new ArrayList<>();
            settings.limits().forEach(name -> guards.add(guard(Kind.RATE_LIMIT, name)));
            List<RuleSet.Limit> own = guards.stream()
                    .map(limit -> limits.computeIfAbsent(limit, this::bindLimit))
                    .toList();
            Policy.Placed deadline = null;
            if (settings.timeout() != null) {
                NamedGuard<?> timeout = guard(Kind.TIMEOUT, HttpRule.guardName(rule.name));
                deadline = timeout.bind(new RequestSite()).policies().get(0);
                guards.add(timeout);
            }
            guards.forEach(guard -> rulesByGuard
                    .computeIfAbsent(SettingsTree.Id.of(guard.kind(), guard.name()), absent -> new ArrayList<>())
                    .add(rule.name));
            bound.add(new RuleSet.Rule(settings, rule.admission, own, deadline));
        }
        usages.replace(rulesByGuard);
        List<GuardValues> values = limits.keySet().stream().map(GuardValues::of).toList();
        return new RuleSet(
                bound,
                checks.enabled() && values.stream().anyMatch(GuardValues::needsTenant),
                values.stream().anyMatch(GuardValues::countsAddresses));
    }

    private NamedGuard<?> guard(Kind kind, String name) {
        return engine.get(GuardKind.of(kind), name);
    }

    RuleSet.Limit bindLimit(NamedGuard<?> limit) {
        if (!checks.enabled()) {
            return new RuleSet.Limit(List.of(), false);
        }
        GuardValues values = GuardValues.of(limit);
        return new RuleSet.Limit(
                limit.bind(new RequestSite()).policies().stream()
                        .map(placed -> placed.wrap(
                                policy -> call -> RequestState.of(call).exempt ? Decision.PASS : policy.acquire(call)))
                        .toList(),
                values.isPer(Per.Source.USER) || (values.needsTenant() && tenantNeedsLogin));
    }

    synchronized void bindTo(MeterRegistry registry) {
        registries.add(registry);
        byName.values().forEach(rule -> rule.admission.bindTo(registry));
    }
}
