package dev.resilience.web.rules;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.ratelimit.RateLimit;
import dev.resilience.core.ratelimit.RateLimitSettings;
import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.Per;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.timeout.TimeLimit;
import dev.resilience.host.SpringHost;
import dev.resilience.web.HttpSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings of the front door, joined to the guards that they name. Every mistake goes to the start-up report. */
final class Setup {
    /** A rate limit as rules apply it. */
    record Limit(List<Policy.Placed> policies, boolean needsLogin) {}

    final Engine engine;
    final Tunable<HttpSettings> http;
    final List<HttpRule> rules = new ArrayList<>();
    final Map<String, Canary> canaries = new LinkedHashMap<>();
    final Map<String, TenantSettings> tenants = new HashMap<>();
    final Admittance unruled;

    private final SettingsTree tree;
    private final Registry registry;
    private final Map<String, Limit> limits = new HashMap<>();
    private final Map<String, String> wantedLimits = new LinkedHashMap<>();
    private final boolean tenantNeedsLogin;
    private volatile boolean limitsByTenant;
    private final Surroundings surroundings;
    private final CallerChecks checks;

    Setup(SettingsTree tree, Catalog catalog, Operators operators, Surroundings surroundings, boolean hasResolver) {
        this.tree = tree;
        registry = catalog.registry();
        engine = registry.engine();
        this.surroundings = surroundings;
        checks = new CallerChecks(engine.host(), !surroundings.isWorker());
        unruled = new Admittance(registry, "http");
        http = new Tunable<>(engine, "http", new Schema<>(HttpSettings.class), Map.of()) {
            @Override
            protected void check(HttpSettings next) {
                checks.list("http.deny", next.deny());
                checks.list("http.allow", next.allow());
            }

            @Override
            protected void checkRequest(HttpSettings next) {
                if (!next.deny().toString().equals(settings().deny().toString())) {
                    next.deny().checkOneNameEach("http.deny");
                }
                if (!next.allow().toString().equals(settings().allow().toString())) {
                    next.allow().checkOneNameEach("http.allow");
                }
                operators.spare(next.deny());
            }
        };
        registry.add(http);
        Map<String, Stated> flat = Sections.flat(tree);
        try {
            http.restate(flat);
            http.settings().deny().checkOneNameEach("http.deny");
            http.settings().allow().checkOneNameEach("http.allow");
        } catch (SettingsException e) {
            // The HttpSettings bean has reported these.
        } catch (IllegalArgumentException e) {
            tree.report(List.of(e.getMessage() + " (" + origins(flat) + ")"));
        }
        TenantSource source = http.settings().tenant();
        tenantNeedsLogin = hasResolver || source == null || !source.header();
        if (checks.apply() && source != null && !source.header() && !SpringHost.HAS_SECURITY) {
            report("http.tenant", flat, "a claim comes from Spring Security, which this application does not have.");
        }
        Sections.named(tree, "rules").forEach((name, stated) -> addRule(catalog, name, stated));
        Sections.named(tree, "canaries").forEach(this::addCanary);
        Sections.split(tree, "tenants", tree.claim("tenants"), "[0].id").forEach(this::addTenant);
    }

    private void addRule(Catalog catalog, String name, Map<String, Stated> stated) {
        for (String limit : Sections.useLimits(catalog, name, stated)) {
            String origin = Objects.requireNonNull(stated.get("limits")).origin();
            wantedLimits.putIfAbsent(limit, "http.rules." + name + ".limits (" + origin + "): ");
        }
        attempt("http.rules." + name, stated, () -> {
            Names.check(name);
            HttpRule rule = new HttpRule(registry, name, stated);
            registry.add(rule);
            rules.add(rule);
            Sections.useTimeout(catalog, name, stated);
        });
    }

    private void addCanary(String name, Map<String, Stated> stated) {
        attempt("http.canaries." + name, stated, () -> {
            Names.check(name);
            Canary canary = new Canary(engine, checks, name, stated);
            canary.check(canary.settings());
            canary.settings().include().checkOneNameEach("include");
            registry.add(canary);
            canaries.put(Names.squash(name), canary);
        });
    }

    private void addTenant(String index, Map<String, Stated> stated) {
        attempt("tenants", stated, () -> {
            if (!index.matches("\\d+")) { // Written as a map, from id to settings.
                throw new IllegalArgumentException("tenants are a list. Start this one with \"- id: " + index + "\".");
            }
            TenantSettings tenant = new Schema<>(TenantSettings.class).bind("tenants[" + index + "]", stated);
            if (surroundings.web) {
                checks.tenants();
            }
            if (tenants.putIfAbsent(tenant.id(), tenant) != null) {
                throw new IllegalArgumentException("\"" + tenant.id() + "\" is listed twice. Keep one.");
            }
        });
    }

    /** To be called once the guards are defined. */
    void bindLimits() {
        wantedLimits.forEach((name, where) -> {
            try {
                if (registry.find(Kind.RATE_LIMIT, name).orElse(null) instanceof RateLimit limit) {
                    limits.put(Names.squash(name), bind(limit));
                } else if (!tree.entries().containsKey(SettingsTree.Id.of(Kind.RATE_LIMIT, name))) {
                    // An entry that is not defined has a mistake of its own, which is reported.
                    throw new IllegalArgumentException(
                            "There is no \"" + name + "\" among the rate-limits." + Names.suggest(name, limitNames()));
                }
            } catch (IllegalArgumentException e) {
                tree.report(List.of(where + e.getMessage()));
            }
        });
    }

    /** An entry that only a misspelt name was meant to use is not in the registry. */
    private List<String> limitNames() {
        return Stream.concat(
                        tree.entries().values().stream()
                                .filter(entry -> entry.kind() == Kind.RATE_LIMIT)
                                .map(SettingsTree.Entry::name),
                        registry.policies().filter(RateLimit.class::isInstance).map(policy -> policy.name()))
                .distinct()
                .toList();
    }

    private Limit bind(RateLimit limit) {
        RateLimitSettings settings = limit.settings();
        Per.Source per =
                settings.per() == null ? Per.Source.ROUTE : settings.per().source();
        if (per == Per.Source.EXPRESSION || settings.cost() != null) {
            throw new IllegalArgumentException(
                    limit.key() + " has an expression as its per or cost, and a request has no"
                            + " arguments. Use ip, user, tenant, route or header:<name>, and no cost.");
        }
        boolean byTenant = per == Per.Source.TENANT || !settings.tiers().isEmpty();
        if (!checks.apply()) {
            return new Limit(List.of(), false);
        }
        if (byTenant) {
            checks.tenants();
            limitsByTenant = true;
        }
        return new Limit(
                limit.bind(settings, new RequestSite()).stream()
                        .map(placed -> new Policy.Placed(
                                placed.order(),
                                call -> Visit.of(call).exempt
                                        ? Decision.PASS
                                        : placed.policy().acquire(call)))
                        .toList(),
                per == Per.Source.USER || (byTenant && tenantNeedsLogin));
    }

    Limit limit(String name) {
        return Objects.requireNonNull(limits.get(Names.squash(name)));
    }

    Policy timeout(String name) {
        TimeLimit timeout = (TimeLimit) registry.get(Kind.TIMEOUT, name);
        return timeout.bind(timeout.settings(), new RequestSite()).get(0).policy();
    }

    /** Whether any rule, list or canary depends on the tenant. */
    boolean needsTenants() {
        HttpSettings settings = http.settings();
        return limitsByTenant
                || !tenants.isEmpty()
                || settings.deny().namesTenants()
                || settings.allow().namesTenants()
                || canaries.values().stream().anyMatch(Canary::needsTenant);
    }

    /** Whether anything would go wrong if a client could choose its address. */
    boolean restsOnAddresses() {
        HttpSettings settings = http.settings();
        return !settings.trustedProxies().isEmpty()
                || !settings.trustedPeers().isEmpty()
                || settings.deny().namesAddresses()
                || settings.allow().namesAddresses()
                || registry.policies()
                        .map(policy -> policy.effective().get("per"))
                        .anyMatch(per -> per != null && per.text().matches("ip|user"));
    }

    private void attempt(String key, Map<String, Stated> stated, Runnable step) {
        try {
            step.run();
        } catch (SettingsException e) {
            tree.report(e.mistakes());
        } catch (IllegalArgumentException e) {
            report(key, stated, String.valueOf(e.getMessage()));
        }
    }

    private void report(String key, Map<String, Stated> stated, String mistake) {
        tree.report(List.of(key + " (" + origins(stated) + "): " + mistake));
    }

    private static String origins(Map<String, Stated> stated) {
        return stated.values().stream().map(Stated::origin).distinct().collect(Collectors.joining("; "));
    }
}
