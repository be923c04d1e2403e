package dev.resilience.shop;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.resilience.core.Algorithm;
import dev.resilience.core.Priority;
import dev.resilience.core.Reason;
import dev.resilience.web.CallerResolver;
import org.junit.jupiter.api.Test;

class CopyableCodeTest {
    @Test
    void theShopUsesNoDemoCodeOrActuatorAndOnlyTheAnnotationsTheirEnumsExceptionsAndTheCallerResolver() {
        var library = resideInAPackage("dev.resilience..")
                .and(resideOutsideOfPackages("dev.resilience.shop..", "dev.resilience.annotation"));
        var allowed = belongToAnyOf(Priority.class, Algorithm.class, Reason.class, CallerResolver.class)
                .or(assignableTo(Exception.class));

        noClasses()
                .should()
                .dependOnClassesThat(
                        library.and(not(allowed)).or(resideInAPackage("org.springframework.boot.actuate..")))
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("dev.resilience.shop"));
    }
}
