package dev.resilience.internal.http;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.Libraries;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The HTTP rules, canaries and tenants from the settings, linked to the guards that they name. Every mistake goes to
 * the start-up report.
 */
final class HttpRuleDefinitions {
    final Engine engine;
    final LiveSettings<HttpSettings> http;
    final HttpRules rules;
    final Map<String, Canary> canaries = new LinkedHashMap<>();
    final Map<String, TenantSettings> tenants = new HashMap<>();
    final RuleAdmission admissionWithoutRule;

    private final SettingsTree tree;
    private final List<HttpRule> statedRules = new ArrayList<>();
    private final Map<String, String> originsByLimit = new LinkedHashMap<>();

    private volatile boolean guardsByAddress;
    private final WebEnvironment environment;
    private final CallerChecks checks;
    private final AddressChecks addressChecks;
    private final LoginCheck loginCheck;

    HttpRuleDefinitions(
            SettingsTree tree,
            GuardCompiler compiler,
            OperatorLockoutCheck lockoutCheck,
            LoginCheck loginCheck,
            WebEnvironment environment) {
        this.tree = tree;
        engine = compiler.engine();
        this.environment = environment;
        checks = new CallerChecks(engine.host(), !environment.isWorker());
        addressChecks = new AddressChecks(environment);
        this.loginCheck = loginCheck;
        admissionWithoutRule = new RuleAdmission(engine, "http");
        http = new LiveSettings<>(engine::publish, "http", new Schema<>(HttpSettings.class), Map.of()) {
            @Override
            protected void check(HttpSettings next) {
                checks.checkList("http.deny", next.deny());
                checks.checkList("http.allow", next.allow());
            }

            @Override
            protected void checkRequest(HttpSettings next) {
                next.deny().checkNamesIfChanged(settings().deny(), "http.deny");
                next.allow().checkNamesIfChanged(settings().allow(), "http.allow");
                String unsafe = next.allow().namesAddressesBeyond(settings().allow())
                        ? addressChecks.whyAddressesCanBeForged(next)
                        : null;
                if (unsafe != null) {
                    throw new IllegalArgumentException("http.allow would exempt an address, but " + unsafe);
                }
                lockoutCheck.checkNotLockedOut(next.deny());
            }
        };
        engine.addSection(http);
        Map<String, SettingValue> flat = HttpProperties.flat(tree);
        try {
            http.restate(flat);
            http.settings().deny().checkNames("http.deny");
            http.settings().allow().checkNames("http.allow");
        } catch (SettingsException e) {
            // The HttpSettings bean has reported these.
        } catch (IllegalArgumentException e) {
            tree.report(e.getMessage() + " (" + origins(flat) + ")");
        }
        TenantSource source = http.settings().tenant();
        boolean tenantNeedsLogin = environment.hasResolver() || source == null || !source.header();
        rules = new HttpRules(compiler, environment, checks, addressChecks, loginCheck, lockoutCheck, tenantNeedsLogin);
        if (checks.enabled() && source != null && !source.header() && !Libraries.HAS_SECURITY) {
            report("http.tenant", flat, "a claim comes from Spring Security, which this application does not have.");
        }
        HttpProperties.named(tree, "rules").forEach((name, stated) -> addRule(compiler, name, stated));
        HttpProperties.named(tree, "canaries").forEach(this::addCanary);
        HttpProperties.split(tree, "tenants", tree.claim("tenants"), "[0].id").forEach(this::addTenant);
    }

    private void addRule(GuardCompiler compiler, String name, Map<String, SettingValue> stated) {
        for (String limit : HttpProperties.useLimits(compiler, name, stated)) {
            String origin = Objects.requireNonNull(stated.get("limits")).origin();
            originsByLimit.putIfAbsent(limit, "http.rules." + name + ".limits (" + origin + "): ");
        }
        reportingMistakes("http.rules." + name, stated, () -> {
            Names.check(name);
            statedRules.add(new HttpRule(engine, name, stated));
            HttpProperties.useTimeout(compiler, name, stated);
        });
    }

    private void addCanary(String name, Map<String, SettingValue> stated) {
        reportingMistakes("http.canaries." + name, stated, () -> {
            Names.check(name);
            Canary canary = new Canary(engine, checks, name, stated);
            canary.check(canary.settings());
            canary.settings().include().checkNames("include");
            engine.addSection(canary);
            canaries.put(Names.squash(name), canary);
        });
    }

    private void addTenant(String index, Map<String, SettingValue> stated) {
        reportingMistakes("tenants", stated, () -> {
            if (!index.matches("\\d+")) { // Written as a map, from id to settings.
                throw new IllegalArgumentException("tenants are a list. Start this one with \"- id: " + index + "\".");
            }
            TenantSettings tenant = new Schema<>(TenantSettings.class).bind("tenants[" + index + "]", stated);
            if (environment.web) {
                checks.checkKnowsTenants();
            }
            if (tenants.putIfAbsent(tenant.id(), tenant) != null) {
                throw new IllegalArgumentException("\"" + tenant.id() + "\" is listed twice. Keep one.");
            }
        });
    }

    private boolean hasGuardPer(Per.Source source) {
        return engine.guards()
                .map(guard -> guard.settings().per())
                .anyMatch(per -> per != null && per.source() == source);
    }

    private void bindLimits() {
        guardsByAddress = hasGuardPer(Per.Source.IP) || hasGuardPer(Per.Source.USER);
        originsByLimit.forEach((name, where) -> {
            try {
                NamedGuard<?> limit =
                        engine.find(GuardKind.of(Kind.RATE_LIMIT), name).orElse(null);
                if (limit != null) {
                    rules.checkUse(GuardValues.of(limit));
                    var unused = rules.bindLimit(limit);
                } else if (!tree.entries().containsKey(SettingsTree.Id.of(GuardKind.of(Kind.RATE_LIMIT), name))) {
                    // An entry that exists but has no guard contains a mistake, which has been reported already.
                    throw new IllegalArgumentException(
                            "There is no \"" + name + "\" among the rate-limits." + Names.suggest(name, limitNames()));
                }
            } catch (IllegalArgumentException e) {
                tree.report(where + e.getMessage());
            }
        });
        if (tree.mistakes().isEmpty()) {
            rules.install(statedRules);
        }
    }

    /** Call it once the guards are defined. Installs the rules, and reports what cannot work in this application. */
    void bind(RuleUsages usages) {
        bindLimits();
        addressChecks.checkAtStartUp(tree, http.settings(), usesAddresses(), hasGuardPer(Per.Source.IP));
        String mismatch = statedRules.isEmpty() ? null : environment.whyRulesMissPaths();
        if (mismatch != null) {
            tree.report(mismatch);
        }
        statedRules.clear();
        loginCheck.checkAtStartUp(tree, usages);
    }

    /** Includes the entries in the settings, because the engine has no guard for one whose only use is misspelled. */
    private List<String> limitNames() {
        return Stream.concat(
                        tree.entries().values().stream()
                                .filter(entry -> entry.kind().is(Kind.RATE_LIMIT))
                                .map(SettingsTree.Entry::name),
                        engine.guards()
                                .filter(guard -> guard.kind().is(Kind.RATE_LIMIT))
                                .map(NamedGuard::name))
                .distinct()
                .toList();
    }

    /** Whether any rule, list or canary depends on the tenant. */
    boolean needsTenants() {
        HttpSettings settings = http.settings();
        return rules.current().needsTenants()
                || !tenants.isEmpty()
                || settings.deny().namesTenants()
                || settings.allow().namesTenants()
                || canaries.values().stream().anyMatch(Canary::needsTenant);
    }

    /** Whether any guard or list tells callers apart by their address. A guard per user does so for anonymous ones. */
    boolean usesAddresses() {
        HttpSettings settings = http.settings();
        return guardsByAddress
                || rules.current().countsAddresses()
                || settings.deny().namesAddresses()
                || settings.allow().namesAddresses();
    }

    private void reportingMistakes(String key, Map<String, SettingValue> stated, Runnable step) {
        try {
            step.run();
        } catch (SettingsException e) {
            tree.report(e.mistakes());
        } catch (IllegalArgumentException e) {
            report(key, stated, String.valueOf(e.getMessage()));
        }
    }

    private void report(String key, Map<String, SettingValue> stated, String mistake) {
        tree.report(key + " (" + origins(stated) + "): " + mistake);
    }

    private static String origins(Map<String, SettingValue> stated) {
        return stated.values().stream().map(SettingValue::origin).distinct().collect(Collectors.joining("; "));
    }
}
