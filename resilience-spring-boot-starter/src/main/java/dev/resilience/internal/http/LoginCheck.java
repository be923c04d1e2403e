package dev.resilience.internal.http;

import dev.resilience.core.Event;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.TestContexts;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Detects a web application that has Spring Security or a resolver, but logs its users in by other means. In such an
 * application, a per-user guard would count everyone by address. If start-up cannot detect this, the guard's first
 * refusal logs a warning.
 */
final class LoginCheck {
    private static final Log LOG = LogFactory.getLog(LoginCheck.class);
    private static final String SECURITY_FILTERS = "org.springframework.security.web.SecurityFilterChain";

    private final Engine engine;
    private final Host host;
    private final WebEnvironment environment;

    /** Set once a user has been seen, or the warning has been given. */
    private final AtomicBoolean done = new AtomicBoolean();

    private volatile Set<String> watched = Set.of();

    LoginCheck(Engine engine, WebEnvironment environment) {
        this.environment = environment;
        this.engine = engine;
        host = engine.host();
    }

    /**
     * Why no guard can count per user, or null if one can. This finds an application that has Spring Security's core
     * only to hash passwords.
     */
    @Nullable
    String whyUsersAreUnknown() {
        ClassLoader classes = environment.context.getClassLoader();
        boolean hasOnlySecurityCore = environment.web
                && ClassUtils.isPresent(Libraries.SECURITY_TYPE, classes)
                && !ClassUtils.isPresent(SECURITY_FILTERS, classes);
        return hasOnlySecurityCore && !environment.hasResolver() && !isPartialTest()
                ? "per is user, but this application has no way to know its users: it has"
                        + " spring-security-core without spring-security-web. " + host.adviceOnCallers()
                : null;
    }

    private boolean isPartialTest() {
        return environment.context.getAutowireCapableBeanFactory() instanceof ConfigurableListableBeanFactory beans
                && TestContexts.isPartialTest(beans);
    }

    /** Call it once the guards are defined. */
    void checkAtStartUp(SettingsTree tree, RuleUsages rules) {
        if (!environment.web) {
            return;
        }
        String noUsers = whyUsersAreUnknown();
        if (noUsers != null) {
            guardsPerUser().forEach(guard -> tree.report(guard + ": " + noUsers));
        }
        watchRefusals(rules);
    }

    /** A change of the rules can add guards that count per user, so the set is updated then. */
    private void watchRefusals(RuleUsages rules) {
        rules.nowAndOnChange(() -> watched = Set.copyOf(guardsPerUser()));
        engine.addListener(event -> {
            if (!done.get() && event.type() == Event.Type.REFUSED && watched.contains(event.source())) {
                warn(event.source());
            }
        });
    }

    void noteUser() {
        if (!done.get()) { // A write for every request would make the cores contend.
            done.set(true);
        }
    }

    private void warn(String guard) {
        if (host.user() == null && done.compareAndSet(false, true)) {
            LOG.warn(guard + " has refused a call. It counts per user, but no request has had a user yet, so all who"
                    + " share an address count as one. If your users do log in, neither Spring Security nor a"
                    + " CallerResolver knows of it. " + host.adviceOnCallers());
        }
    }

    private List<String> guardsPerUser() {
        return engine.guards()
                .filter(LoginCheck::isPerUser)
                .map(NamedGuard::key)
                .sorted()
                .toList();
    }

    private static boolean isPerUser(NamedGuard<?> guard) {
        Per per = guard.settings().per();
        return per != null && per.source() == Per.Source.USER;
    }
}
