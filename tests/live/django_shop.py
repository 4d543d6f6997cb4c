"""A Django REST framework service in one file: `python django_shop.py FOLDER PORT`."""

# ruff: noqa: E402
# Django must be set up before its models are imported.

import sys
from pathlib import Path

import django
from django.conf import settings

FOLDER, PORT = Path(sys.argv[1]), sys.argv[2]

settings.configure(
    SECRET_KEY="only-for-tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    MEDIA_ROOT=FOLDER,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "shop.db"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "rest_framework",
        "rest_framework.authtoken",
        "drf_spectacular",
    ],
    MIDDLEWARE=[
        "django.middleware.gzip.GZipMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    STATIC_URL="/static/",
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework.authentication.TokenAuthentication",
            "rest_framework.authentication.SessionAuthentication",
        ],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 25,
    },
    SPECTACULAR_SETTINGS={"TITLE": "Shop"},
)
django.setup()

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection, models
from django.http import HttpResponse
from django.urls import include, path
from django.utils.decorators import method_decorator
from django.views.decorators.http import condition
from drf_spectacular.views import SpectacularAPIView
from rest_framework import filters, generics, pagination, routers, serializers, viewsets
from rest_framework.authtoken.views import obtain_auth_token


class Product(models.Model):
    sku = models.CharField(max_length=12, unique=True)
    name = models.CharField(max_length=60)
    price = models.DecimalField(max_digits=16, decimal_places=2)
    note = models.TextField(null=True, blank=True)

    class Meta:
        app_label = "shop"
        ordering = ("id",)


class ProductSerializer(serializers.ModelSerializer):
    class Meta:
        model = Product
        fields = "__all__"


class ReadOnlyProducts(viewsets.ReadOnlyModelViewSet):
    queryset = Product.objects.all()
    serializer_class = ProductSerializer
    filter_backends = (filters.SearchFilter, filters.OrderingFilter)
    search_fields = ("name",)
    ordering = ("id",)


class Products(viewsets.ModelViewSet, ReadOnlyProducts):
    pass


class ByOffset(ReadOnlyProducts):
    pagination_class = pagination.LimitOffsetPagination


class ByCursor(ReadOnlyProducts):
    pagination_class = pagination.CursorPagination


@method_decorator(login_required, name="dispatch")
class BehindLoginPage(Products):
    pass


def _version(request, pk):
    return str(Product.objects.get(pk=pk).price)


@method_decorator(condition(etag_func=_version), name="dispatch")
class Versioned(generics.RetrieveUpdateAPIView):
    queryset = Product.objects.all()
    serializer_class = ProductSerializer


def end_sessions(request):
    Session.objects.all().delete()
    return HttpResponse()


router = routers.SimpleRouter()
router.register("api/products", Products, "products")
router.register("api/offsets", ByOffset, "offsets")
router.register("api/cursors", ByCursor, "cursors")
router.register("api/internal", BehindLoginPage, "internal")
urlpatterns = [
    *router.urls,
    path("test/end-sessions/", end_sessions),
    path("api/versioned/<int:pk>/", Versioned.as_view()),
    path("api/token/", obtain_auth_token),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("accounts/", include("rest_framework.urls")),  # Django's own LoginView.
]

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Product)
User.objects.create_user("clerk", password="clerk-pass-1")
Product.objects.bulk_create(
    Product(sku=f"P{number}", name=f"螺丝 {number}", price=number) for number in range(1, 76)
)
call_command("runserver", f"127.0.0.1:{PORT}", "--noreload")
